package load

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// ReadFile returns one of the unit's files, also one that the build ignores.
func (u *Unit) ReadFile(name string) ([]byte, error) {
	if src, ok := u.Sources[name]; ok {
		return slices.Clip(src), nil
	}
	if !slices.Contains(u.IgnoredFiles, name) && !slices.Contains(u.OtherFiles, name) {
		return nil, fmt.Errorf("%s is not a file of package %s", name, u.PkgPath)
	}
	src, err := u.program.ReadFile(name)
	return slices.Clip(src), err
}

// unlistedTests returns the test files in the folder of pkg that may share its scope, and
// that the go command lists neither as built nor as ignored. It omits them for a package
// that is loaded without its tests, and it gives an external test package no ignored files.
func unlistedTests(pkg *packages.Package) (files []string) {
	if pkg.ForTest == pkg.PkgPath {
		return nil
	}
	entries, _ := os.ReadDir(pkg.Dir) // go list reports a folder that cannot be read
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || !strings.HasSuffix(name, "_test.go") || name[0] == '_' || name[0] == '.' {
			continue
		}
		if file := filepath.Join(pkg.Dir, name); !slices.Contains(pkg.GoFiles, file) && !slices.Contains(pkg.IgnoredFiles, file) {
			files = append(files, file)
		}
	}
	return files
}
