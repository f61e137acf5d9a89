// Package cache keeps the results of earlier runs, under keys that are hashes of all that they depend on.
// Nothing in it can fail: an entry that cannot be written, read or verified is a miss.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Variable names the folder of the cache in the environment, or is "off".
const Variable = "CTRLVET_CACHE"

// A Store is a folder of entries, which any number of runs may share. The nil Store is always empty.
type Store struct {
	dir     string
	program Key // another build may compute anything differently

	drafts *recent[[]byte] // nil unless new entries stay in memory
	held   *recent[any]    // nil unless it is resident
}

// Open returns the user's cache, or nil if it is off or there is no place for it.
func Open() (*Store, error) {
	dir, err := Dir()
	if dir == "" {
		return nil, err
	}
	program, known := programKey()
	if !known {
		return nil, nil
	}
	return &Store{dir: dir, program: program}, nil
}

// Dir returns the folder of the user's cache, or "" if there is none.
func Dir() (string, error) {
	switch dir := os.Getenv(Variable); {
	case dir == "off":
		return "", nil
	case filepath.IsAbs(dir):
		return dir, nil
	case dir != "":
		return "", fmt.Errorf("%s is %q, but must be an absolute path or off", Variable, dir)
	}
	if caches, err := os.UserCacheDir(); err == nil {
		return filepath.Join(caches, "ctrlvet"), nil
	}
	return "", nil
}

var programKey = sync.OnceValues(func() (key Key, known bool) {
	name, err := os.Executable()
	if err != nil {
		return key, false
	}
	file, err := os.Open(name)
	if err != nil {
		return key, false
	}
	defer file.Close() //nolint:errcheck // nothing was written
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return Key(hash.Sum(nil)), err == nil
})

const suffix = ".entry"

func (s *Store) path(key Key) string {
	salted := sha256.Sum256(append(s.program[:], key[:]...))
	name := hex.EncodeToString(salted[:])
	return filepath.Join(s.dir, name[:2], name+suffix)
}

// trailer ties the content of a file to its name, so that neither damage nor a mix-up goes unnoticed.
func trailer(key Key, data []byte) []byte {
	return binary.BigEndian.AppendUint32(key[:], crc32.ChecksumIEEE(data))
}

// Get returns the data of an entry, or nil.
func (s *Store) Get(key Key) []byte {
	if s == nil {
		return nil
	}
	if data := s.drafts.get(key); data != nil {
		return data
	}
	path := s.path(key)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, err := os.ReadFile(path)
	end := len(content) - len(key) - crc32.Size
	if err != nil || end < 0 || !bytes.Equal(content[end:], trailer(key, content[:end])) {
		return nil
	}
	if now := time.Now(); now.Sub(info.ModTime()) > trimInterval {
		_ = os.Chtimes(path, now, now) // at worst it is trimmed early
	}
	return content[:end]
}

// Put stores an entry. Others see all of it or none.
func (s *Store) Put(key Key, data []byte) {
	if s == nil || s.drafts.put(key, data) {
		return
	}
	path := s.path(key)
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // the next step fails too
	file, err := os.CreateTemp(filepath.Dir(path), "*"+suffix)
	if err != nil {
		return
	}
	_, err = io.Copy(file, io.MultiReader(bytes.NewReader(data), bytes.NewReader(trailer(key, data))))
	if errors.Join(err, file.Close()) != nil || os.Rename(file.Name(), path) != nil {
		_ = os.Remove(file.Name()) // else it is trimmed
	}
}

// An entry lives for maxAge after its last use, give or take trimInterval.
const (
	maxAge       = 7 * 24 * time.Hour
	trimInterval = 24 * time.Hour
)

// Trim removes the entries that have long been unused, unless that was done lately.
func (s *Store) Trim(now time.Time) {
	if s == nil {
		return
	}
	stamp := filepath.Join(s.dir, "trimmed"+suffix)
	if info, err := os.Stat(stamp); err == nil && now.Sub(info.ModTime()).Abs() < trimInterval {
		return
	}
	if os.WriteFile(stamp, nil, 0o600) == nil && os.Chtimes(stamp, now, now) == nil {
		_ = remove(s.dir, func(info fs.FileInfo) bool { return now.Sub(info.ModTime()) > maxAge }) // the next one tries again
	}
}

// Clear removes all entries in a folder, and nothing else.
func Clear(dir string) error { return remove(dir, func(fs.FileInfo) bool { return true }) }

func remove(dir string, chosen func(fs.FileInfo) bool) (err error) {
	names, _ := fs.Glob(os.DirFS(dir), "[0-9a-f][0-9a-f]/*"+suffix) // the pattern is valid
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, missing := os.Lstat(path); missing == nil && chosen(info) {
			if failure := os.Remove(path); err == nil && !errors.Is(failure, fs.ErrNotExist) {
				err = failure
			}
		}
	}
	return err
}
