package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/check"
)

// A tree is the Go code below some folders, but for what the go command passes over.
type tree struct {
	modules    []*module // outer ones first
	loose      []string  // the Go files of no module
	unreadable []check.Failure
}

func (t *tree) add(root string) { t.walk(root, t.record(moduleAround(root))) }

// record returns the tree's own copy of a module, which may be nil.
func (t *tree) record(m *module) *module {
	if m == nil {
		return nil
	}
	if i := slices.IndexFunc(t.modules, func(known *module) bool { return known.dir == m.dir }); i >= 0 {
		return t.modules[i]
	}
	t.modules = append(t.modules, m)
	return m
}

func (t *tree) walk(dir string, m *module) {
	entries, err := os.ReadDir(dir)
	if err != nil && m == nil { // in a module, the go command reports it
		t.unreadable = append(t.unreadable, unloadable(dir, err))
	}
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case isGoFile(entry) && m != nil:
			m.files = append(m.files, path)
		case isGoFile(entry):
			t.loose = append(t.loose, path)
		case !entry.IsDir() || m.passesOver(path):
		default:
			owner := m
			if nested := moduleAt(path); nested != nil {
				owner = t.record(nested)
			}
			t.walk(path, owner)
		}
	}
}

func isGoFile(entry fs.DirEntry) bool {
	return !entry.IsDir() && strings.HasSuffix(entry.Name(), ".go") && !isHiddenName(entry.Name())
}

func goFilesIn(dir string) (files []string) {
	entries, _ := os.ReadDir(dir) // the go command reports a folder that cannot be read
	for _, entry := range entries {
		if isGoFile(entry) {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}
