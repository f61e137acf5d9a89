package fix

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// Write saves the changes. Those that it cannot save become refusals.
func (p *Plan) Write() {
	p.Changes = slices.DeleteFunc(p.Changes, func(change Change) bool {
		err := change.write()
		if err != nil {
			p.refuse(change.File, err.Error())
		}
		return err != nil
	})
}

// write replaces the file by a rename, so that no reader and no crash sees half of it.
func (c Change) write() error {
	target, err := filepath.EvalSymlinks(c.File)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(target), ".ctrlvet-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name()) //nolint:errcheck // it is gone after the rename
	_, err = temp.Write(c.New)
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
	return os.Rename(temp.Name(), target)
}
