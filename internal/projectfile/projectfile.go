// Package projectfile finds and reads the files that a project keeps for ctrlvet.
package projectfile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// A Format is a kind of file that governs its folder and those below.
type Format struct {
	Name     string
	Misnomer string // a likely slip for Name, which must not be passed over in silence
	MaxKiB   int
	// OnConflict tells how to resolve a merge conflict.
	OnConflict string
}

// Find returns the nearest file at or above dir, or "". It does not leave a
// git checkout, so that every clone gives the same result.
func (f Format) Find(dir string) (string, error) {
	for ; ; dir = filepath.Dir(dir) {
		switch path := filepath.Join(dir, f.Name); {
		case exists(path):
			return path, nil
		case f.Misnomer != "" && exists(filepath.Join(dir, f.Misnomer)):
			return "", fmt.Errorf("%s: rename this file to %s", filepath.Join(dir, f.Misnomer), f.Name)
		case isTop(dir):
			return "", nil
		}
	}
}

// Reaches reports whether Find, from dir, would come to a file in home.
func (Format) Reaches(home, dir string) bool {
	for ; dir != home; dir = filepath.Dir(dir) {
		if isTop(dir) {
			return false
		}
	}
	return true
}

func isTop(dir string) bool { return dir == filepath.Dir(dir) || exists(filepath.Join(dir, ".git")) }

// exists is true in doubt, so that reading the file names the trouble.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}

func (f Format) read(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: this is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // nothing was written
	content, err := io.ReadAll(io.LimitReader(file, int64(f.MaxKiB)<<10+1))
	if len(content) > f.MaxKiB<<10 {
		return nil, fmt.Errorf("%s: the file is larger than the limit of %d KiB", path, f.MaxKiB)
	}
	return content, err
}

var conflictMarker = regexp.MustCompile(`(?m)^\x{FEFF}?(<{7}|={7}|>{7}|\|{7})(\s|$)`)

// A Finder finds the files of one format, and parses each once. It is safe for concurrent use.
type Finder[T any] struct {
	format Format
	parse  func(path string, content []byte) (*T, error)

	mu     sync.Mutex
	byDir  map[string]outcome[T]
	byPath map[string]outcome[T]
}

type outcome[T any] struct {
	file *T
	hash [sha256.Size]byte // of its path and content
	err  error
}

// NewFinder returns a Finder that has read nothing yet.
func NewFinder[T any](format Format, parse func(path string, content []byte) (*T, error)) *Finder[T] {
	return &Finder[T]{format: format, parse: parse, byDir: map[string]outcome[T]{}, byPath: map[string]outcome[T]{}}
}

// For returns the file that governs an absolute folder, or nil.
func (f *Finder[T]) For(dir string) (*T, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	found, known := f.byDir[dir]
	if !known {
		var path string
		if path, found.err = f.format.Find(dir); path != "" {
			if found, known = f.byPath[path]; !known {
				found.file, found.hash, found.err = f.load(path)
				f.byPath[path] = found
			}
		}
		f.byDir[dir] = found
	}
	return found.file, found.err
}

// Hash identifies the file that For returns. It is zero if there is none.
func (f *Finder[T]) Hash(dir string) [sha256.Size]byte {
	_, _ = f.For(dir) // Found keeps the error
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.byDir[dir].hash
}

func (f *Finder[T]) load(path string) (file *T, hash [sha256.Size]byte, err error) {
	content, err := f.format.read(path)
	hash = sha256.Sum256(append([]byte(path), content...))
	if err != nil {
		return nil, hash, err
	}
	if at := conflictMarker.FindIndex(content); at != nil {
		line := strings.Count(string(content[:at[0]]), "\n") + 1
		return nil, hash, fmt.Errorf("%s:%d: this is the marker of a merge conflict; %s", path, line, f.format.OnConflict)
	}
	file, err = f.parse(path, content)
	return file, hash, err
}

// Found returns the files that For has returned so far, in the order of their paths, or one of its errors.
func (f *Finder[T]) Found() (files []*T, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, dir := range slices.Sorted(maps.Keys(f.byDir)) {
		if err := f.byDir[dir].err; err != nil {
			return nil, err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(f.byPath)) {
		files = append(files, f.byPath[path].file)
	}
	return files, nil
}
