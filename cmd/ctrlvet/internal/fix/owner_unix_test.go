//go:build unix

package fix_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

func TestWriteKeepsOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can make a file of another user")
	}
	const root, owner, colleague = 0, 1234, 1235
	for name, test := range map[string]struct {
		user int
		mode os.FileMode
		want string
	}{
		"root":                     {root, 0o644, "new\n"},
		"a user who may write":     {colleague, 0o666, "new\n"},
		"a user who may not write": {colleague, 0o644, "old\n"},
	} {
		t.Run(name, func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			dir := testmodule.Extract(t, "-- a.go --\nold")
			file := filepath.Join(dir, "a.go")
			must(os.Chmod(filepath.Dir(dir), 0o755))
			must(os.Chmod(dir, 0o777))
			must(os.Chmod(file, test.mode))
			must(os.Chown(file, owner, owner))

			must(syscall.Seteuid(test.user))
			defer func() { must(syscall.Seteuid(root)) }()
			plan := write(t, file)

			info, err := os.Stat(file)
			must(err)
			if stat := info.Sys().(*syscall.Stat_t); stat.Uid != owner || stat.Gid != owner || info.Mode() != test.mode {
				t.Errorf("the file belongs to %d:%d, with mode %v", stat.Uid, stat.Gid, info.Mode())
			}
			if got := testmodule.Read(t, file); got != test.want {
				t.Errorf("the file holds %q, want %q; refusals: %v", got, test.want, plan.Refusals)
			}
			if entries, _ := os.ReadDir(dir); len(entries) != 1 {
				t.Errorf("a temporary file is left: %v", entries)
			}
		})
	}
}
