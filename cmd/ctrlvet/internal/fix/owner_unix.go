//go:build unix

package fix

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwner gives file the owner and group of another.
func copyOwner(file *os.File, from fs.FileInfo) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	has, want := info.Sys().(*syscall.Stat_t), from.Sys().(*syscall.Stat_t)
	if has.Uid == want.Uid && has.Gid == want.Gid {
		return nil // some file systems refuse every chown
	}
	return file.Chown(int(want.Uid), int(want.Gid))
}
