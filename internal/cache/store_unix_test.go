//go:build unix

package cache

import (
	"errors"
	"path/filepath"
	"syscall"
	"testing"
)

// A limit on the size of files stands for a disk that fills up in the middle of an entry.
func TestFullDiskLeavesNoPartOfAnEntry(t *testing.T) {
	s, key := &Store{dir: t.TempDir()}, KeyOf(1)
	s.Put(key, []byte("earlier"))
	var usual syscall.Rlimit
	if err := errors.Join(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual), syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: usual.Max})); err != nil {
		t.Fatal(err)
	}
	s.Put(key, make([]byte, 2<<20))
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(s.dir, "*", "*")) // the pattern is valid
	if got := s.Get(key); string(got) != "earlier" || len(files) != 1 {
		t.Errorf("the entry has %d bytes, and the files are %q", len(got), files)
	}
}
