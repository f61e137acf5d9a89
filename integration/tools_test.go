package integration

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

var (
	checkout, _  = filepath.Abs("..")
	ctrlvet      = filepath.Join(checkout, "bin", "ctrlvet")
	golangciLint = filepath.Join(checkout, "bin", "golangci-lint")
)

// run returns a command's standard output and error, and fails unless it exits with the wanted code.
func run(t *testing.T, dir string, want int, name string, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errOut bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &errOut
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != want {
		t.Fatalf("%s: got %v, want exit code %d\n%s%s", cmd, err, want, &out, &errOut)
	}
	return out.String(), errOut.String()
}

func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// commitAll makes dir a git repository, if it is none, and commits what it holds.
func commitAll(t *testing.T, dir string) {
	t.Helper()
	run(t, dir, 0, "git", "init", "--quiet")
	run(t, dir, 0, "git", "add", "--all")
	run(t, dir, 0, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message=Test")
}

// snapshot commits the checkout's working tree, uncommitted work included, to a new repository in dir.
func snapshot(t *testing.T, dir string) {
	t.Helper()
	names, _ := run(t, checkout, 0, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for name := range strings.SplitSeq(strings.TrimSuffix(names, "\x00"), "\x00") {
		if _, err := os.Stat(filepath.Join(checkout, name)); err == nil { // not deleted
			testmodule.Write(t, filepath.Join(dir, name), testmodule.Read(t, checkout, name))
		}
	}
	commitAll(t, dir)
}

// operator returns the test module, with the example configuration of golangci-lint.
func operator(t *testing.T) string {
	t.Helper()
	dir := testmodule.Operator(t, checkout)
	testmodule.Copy(t, dir, filepath.Join(checkout, "examples", "golangci-lint"))
	return dir
}

// setPlugin gives the plugin its settings, as a YAML map on one line.
func setPlugin(t *testing.T, dir, settings string) {
	t.Helper()
	edit(t, filepath.Join(dir, ".golangci.yml"), "# settings:", "settings: "+settings)
}

// edit replaces text in a file.
func edit(t *testing.T, file, old, with string) {
	t.Helper()
	content := testmodule.Read(t, file)
	mustContain(t, content, old)
	testmodule.Write(t, file, strings.Replace(content, old, with, 1))
}
