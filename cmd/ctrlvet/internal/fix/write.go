package fix

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/interrupt"
)

// Write saves the changes. Those that it cannot save become refusals, and then
// it checks the code again, so that p.After describes the files on disk.
func (p *Plan) Write(recheck Checker) error {
	planned := len(p.Changes)
	release := interrupt.Hold()
	p.Changes = slices.DeleteFunc(p.Changes, func(change Change) bool {
		err := change.Write()
		if err != nil {
			p.refuse(change.File, err.Error())
		}
		return err != nil
	})
	release()
	if len(p.Changes) == planned {
		return nil
	}
	after, err := recheck(nil)
	if err != nil {
		return fmt.Errorf("%d of %d files were fixed, and the code could not be checked again: %w", len(p.Changes), planned, err)
	}
	p.After = after
	return nil
}

// Write replaces the file by a rename, so that no reader and no crash sees half of it.
func (c Change) Write() error {
	target, err := filepath.EvalSymlinks(c.File)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	if isReadOnly(target, info) {
		return errors.New("it is read-only")
	}
	temp, err := os.CreateTemp(filepath.Dir(target), ".ctrlvet-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name()) //nolint:errcheck // it is gone after the rename
	_, err = temp.Write(c.New)
	keepsOwner := copyOwner(temp, info) == nil // before the mode, of which it clears some bits
	if err := errors.Join(err, temp.Chmod(info.Mode()), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	current, err := os.ReadFile(target)
	if err != nil {
		return err
	}
	if !bytes.Equal(current, c.Old) {
		return errors.New("it changed while ctrlvet ran")
	}
	if !keepsOwner {
		return c.overwrite(target)
	}
	return os.Rename(temp.Name(), target)
}

// isReadOnly looks at the mode too, because root may write any file.
func isReadOnly(name string, info fs.FileInfo) bool {
	if info.Mode()&0o222 == 0 {
		return true
	}
	file, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err == nil {
		_ = file.Close() // nothing was written
	}
	return errors.Is(err, fs.ErrPermission)
}

// overwrite is for a file that the user may write but does not own: only root can give a new file away.
func (c Change) overwrite(target string) error {
	err := os.WriteFile(target, c.New, 0)
	if err != nil {
		return errors.Join(err, os.WriteFile(target, c.Old, 0))
	}
	return nil
}
