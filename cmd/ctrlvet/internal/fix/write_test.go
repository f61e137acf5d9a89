package fix_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/cmd/ctrlvet/internal/fix"
	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

func write(t *testing.T, file string) *fix.Plan {
	t.Helper()
	plan := &fix.Plan{Changes: []fix.Change{{File: file, Old: []byte("old\n"), New: []byte("new\n")}}}
	if err := plan.Write(func(map[string][]byte) (*check.Result, error) { return new(check.Result), nil }); err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestWriteKeepsModeAndLink(t *testing.T) {
	dir := testmodule.Extract(t, "-- a.go --\nold")
	file, link := filepath.Join(dir, "a.go"), filepath.Join(dir, "link.go")
	if err := os.Chmod(file, 0o754); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(file, link); err != nil {
		t.Fatal(err)
	}
	if plan := write(t, link); len(plan.Refusals) > 0 {
		t.Fatal(plan.Refusals)
	}
	if got := testmodule.Read(t, file); got != "new\n" {
		t.Errorf("the link's target holds %q", got)
	}
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o754 {
		t.Errorf("the mode is lost: %v, %v", info, err)
	}
}

func TestWriteLeavesAChangedFileAlone(t *testing.T) {
	dir := testmodule.Extract(t, "-- a.go --\nedited")
	plan := write(t, filepath.Join(dir, "a.go"))
	if len(plan.Changes) != 0 || len(plan.Refusals) != 1 || !strings.Contains(plan.Refusals[0].Reason, "changed while") {
		t.Errorf("got %+v, want one refusal", plan)
	}
	if got := testmodule.Read(t, dir, "a.go"); got != "edited\n" {
		t.Errorf("the file holds %q", got)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("a temporary file is left: %v", entries)
	}
}
