package projectfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/projectfile"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

const modules = `
-- .git --
-- work/go.work --
go 1.26

use (
	./a
	../b
)
-- work/a/go.mod --
module example.com/a

go 1.26

replace example.com/c => ../../c
-- work/a/sub/a.go --
package sub
-- b/go.mod --
module example.com/b

go 1.26
-- c/go.mod --
module example.com/c
`

func TestDigestSeesEveryFileThatMayGovernTheCode(t *testing.T) {
	t.Setenv("GOFLAGS", "")
	t.Setenv("GOPROXY", "off")
	format, top := projectfile.Format{Name: ".rc", MaxKiB: 1}, testmodule.Extract(t, modules)
	digest := func(top string) string { return projectfile.Digest(filepath.Join(top, "work/a/sub"), format) }
	last := digest(top)
	if last != "" {
		t.Errorf("without files, got %q", last)
	}
	for _, step := range [][2]string{{".", "1"}, {".", "2"}, {"work/a/other", "1"}, {"b/deep", "1"}, {"c", "1"}} {
		testmodule.Write(t, filepath.Join(top, step[0], ".rc"), step[1])
		next := digest(top)
		if next == last {
			t.Errorf("writing %q changed nothing", step)
		}
		last = next
	}
	clone := filepath.Join(t.TempDir(), "clone")
	if err := os.Rename(top, clone); err != nil {
		t.Fatal(err)
	}
	if digest(clone) != last {
		t.Error("the digest depends on where the checkout is")
	}
}
