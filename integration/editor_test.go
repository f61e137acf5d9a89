package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// TestNeovim sets the editor up as the manual says, and has it apply a fix and an ignore comment.
func TestNeovim(t *testing.T) {
	dir, home := t.TempDir(), t.TempDir()
	testmodule.Copy(t, dir, filepath.Join(checkout, "examples", "operator"))
	_, setUp, _ := strings.Cut(testmodule.Read(t, checkout, "docs", "editors.md"), "```lua\n")
	setUp, _, _ = strings.Cut(setUp, "```")
	testmodule.Write(t, filepath.Join(home, "init.lua"), setUp)
	t.Setenv("PATH", filepath.Dir(ctrlvet)+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("XDG_STATE_HOME", home)

	stdout, _ := run(t, dir, 0, "nvim", "-u", filepath.Join(home, "init.lua"), "-l", filepath.Join(checkout, "integration", "testdata", "editor.lua"))
	mustContain(t, stdout, "line 31 ERROR 4 steps https://", "rules/listupdate.md", "since the List at line 25")
	mustContain(t, testmodule.Read(t, dir, "upgrade", "upgrade.go"), "// Ünsaved 😀", `"k8s.io/client-go/util/retry"`, "retry.RetryOnConflict(")
	mustContain(t, testmodule.Read(t, dir, "controller", "reconciler.go"), "\t//lint:ignore patchbase ")
	if left, _ := run(t, dir, 0, ctrlvet, "-enable=listupdate,patchbase"); left != "" {
		t.Errorf("left after the editor's changes:\n%s", left)
	}
}
