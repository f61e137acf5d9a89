//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// TestMain lets a test run this binary as the command, with the toy suite.
func toyCommand(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append(os.Environ(), asCommand+"=1")
	return cmd
}

const fixable = `
-- go.mod --
module example.com/m
-- a.go --
package m

func bad(int)  { bad(1) }
func good(int) {}
`

// beforeGo makes each call of the go command run a line of shell first.
func beforeGo(t *testing.T, line string) {
	t.Helper()
	goCommand, err := exec.LookPath("go")
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "go"), fmt.Appendf(nil, "#!/bin/sh\n%s\nexec '%s' \"$@\"\n", line, goCommand), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
}

func TestUnfixedFileKeepsItsFindings(t *testing.T) {
	dir := testmodule.Extract(t, fixable)
	beforeGo(t, "echo '// saved by an editor' >>a.go")
	for _, format := range []string{"text", "json", "sarif", "github"} {
		var stdout, stderr bytes.Buffer
		code := run([]string{"-C", dir, "-fix", "-format", format}, toySuite, &stdout, &stderr)
		const want = "ctrlvet: cannot fix a.go: it changed while ctrlvet ran\nfixed 0 findings in 0 files; 1 error left in 1 package checked\n"
		if code != exitTrouble || !strings.Contains(stdout.String(), "bad is called") || !strings.HasPrefix(stderr.String(), want) {
			t.Errorf("%s: exit %d\n%s%s", format, code, &stdout, &stderr)
		}
	}
}

func mustDieOf(t *testing.T, cmd *exec.Cmd, sig syscall.Signal) {
	t.Helper()
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != sig {
		t.Errorf("the command ended with %v, want %v", cmd.ProcessState, sig)
	}
}

func TestInterruptWhileFixesAreCheckedLeavesNothing(t *testing.T) {
	dir, temp := testmodule.Extract(t, fixable), t.TempDir()
	beforeGo(t, `case "$*" in *-overlay*) kill -TERM $PPID; esac`)
	cmd := toyCommand(t, "-C", dir, "-cache=false", "-fix") // so that the go command is asked again
	cmd.Env = append(cmd.Env, "TMPDIR="+temp)
	_ = cmd.Run() // its state is checked next
	mustDieOf(t, cmd, syscall.SIGTERM)
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("temporary files are left: %v", left)
	}
	if !strings.Contains(testmodule.Read(t, dir, "a.go"), "bad(1)") {
		t.Error("the file was changed after the signal")
	}
}

func TestInterruptWhileFixesAreWrittenLetsThemFinish(t *testing.T) {
	const files = 200
	dir := testmodule.Extract(t, fixable)
	for i := range files {
		testmodule.Write(t, filepath.Join(dir, fmt.Sprintf("b%d.go", i)), "package m\n\nfunc init() { bad(1) }\n")
	}
	cmd := toyCommand(t, "-C", dir, "-fix")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); !strings.Contains(testmodule.Read(t, dir, "a.go"), "good(1)"); {
		if time.Now().After(deadline) {
			t.Fatal("the first file is never written")
		}
		time.Sleep(time.Millisecond)
	}
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if cmd.Wait() != nil { // else it was done before the signal came
		mustDieOf(t, cmd, syscall.SIGTERM)
	}
	for name, content := range testmodule.GoFiles(t, dir) {
		if !strings.Contains(content, "{ good(1) }\n") {
			t.Fatalf("%s holds %q", name, content)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(dir, ".ctrlvet-*")); len(left) > 0 {
		t.Errorf("temporary files are left: %v", left)
	}
}
