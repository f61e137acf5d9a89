package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// The limits are far above real manifests. The API server takes no object of more than 3 MiB.
const (
	maxFileMiB     = 32
	maxDocumentMiB = 4       // without its schemas
	maxNodes       = 1 << 20 // that aliases add to a document
)

// Read reads the YAML below root, but for hidden folders, vendor, testdata and the folders that skip names.
// The overlay has the content of unsaved files, by path. Both may be nil.
func Read(root string, skip func(dir string) bool, overlay map[string][]byte) *Set {
	set := &Set{Files: list(root, skip, overlay)}
	files := make([]*file, len(set.Files))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range set.Files {
		readers.Go(func() error {
			content, err := load(path, overlay)
			if err != nil {
				files[i] = &file{Set: Set{Unparsed: []*Unparsed{{File: path, Reason: err.Error(), Refused: true, Unseen: true}}}}
			} else {
				files[i] = parse(path, content)
			}
			return nil
		})
	}
	_ = readers.Wait() // none fails
	for _, f := range files {
		set.add(&f.Set)
	}
	namePatches(set, files)
	supplyValues(set, files)
	return set
}

func isRead(name string) bool { return IsYAML(name) || isTemplate(name) }

// IsYAML reports whether Read parses a file of this name.
func IsYAML(name string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(name)))
}

// isTemplate knows the sources from which tools make YAML. They are never parsed, but may hold a grant.
func isTemplate(name string) bool {
	return slices.Contains([]string{".tpl", ".tmpl", ".gotmpl", ".template", ".j2", ".jsonnet", ".libsonnet"}, filepath.Ext(name))
}

func list(root string, skip func(dir string) bool, overlay map[string][]byte) (paths []string) {
	entered := map[string]bool{}
	// The separator makes WalkDir follow a root that is a link. A folder that cannot be listed is passed over, as by the go command.
	_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		switch path, name := filepath.Clean(path), entry.Name(); {
		case !entry.IsDir():
			if isRead(name) && isRegular(path, entry) {
				paths = append(paths, path)
			}
		case len(entered) > 0 && (name[0] == '.' || name == "vendor" || name == "testdata" || skip != nil && skip(path)):
			return fs.SkipDir
		default:
			entered[path] = true
		}
		return nil
	})
	for path := range overlay {
		if isRead(path) && entered[filepath.Dir(path)] {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// isRegular keeps out pipes and devices, which may never end, and links to nothing.
func isRegular(path string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.Type().IsRegular()
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func load(path string, overlay map[string][]byte) (content []byte, err error) {
	content, unsaved := overlay[path]
	size := int64(len(content))
	if info, err := os.Stat(path); err == nil && !unsaved {
		size = info.Size()
	}
	if size > maxFileMiB<<20 {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxFileMiB)
	}
	if !unsaved {
		if content, err = os.ReadFile(path); err != nil {
			return nil, fmt.Errorf("it cannot be read: %w", errors.Unwrap(err))
		}
	}
	return content, nil
}
