package load

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/ctrlvet/ctrlvet/internal/cache"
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

// ReadFile returns a file from the overlay, or else from disk. With a cache it fails for a file
// that has changed during the run, so that no result is stored under the hash of another content.
func (p *Program) ReadFile(name string) ([]byte, error) {
	src, err := p.cfg.read(name)
	if err == nil && p.cfg.Cache != nil && p.env.isEditable(name) {
		hash := cache.Key(sha256.Sum256(src))
		if first, _ := p.hashes.LoadOrStore(name, hash); first != hash {
			return nil, fmt.Errorf("%s has changed while it was being checked", name)
		}
	}
	return src, err
}

func (cfg Config) read(name string) ([]byte, error) {
	if src, isReplaced := cfg.Overlay[name]; isReplaced {
		return src, nil
	}
	return os.ReadFile(name)
}

// Source returns the Go files of any package of the program, without tests and those that cannot be read.
func (p *Program) Source(importPath string) (files [][]byte) {
	for _, n := range p.variants[importPath] {
		if n.listed.ForTest != "" {
			continue
		}
		for _, name := range n.listed.GoFiles {
			if src, err := p.ReadFile(name); err == nil {
				files = append(files, src)
			}
		}
	}
	return files
}

// hashOf returns zero for a file that cannot be read.
func (p *Program) hashOf(name string) cache.Key {
	if _, known := p.hashes.Load(name); !known {
		if src, err := p.ReadFile(name); err == nil {
			p.hashes.LoadOrStore(name, cache.Key(sha256.Sum256(src)))
		}
	}
	hash, _ := p.hashes.Load(name)
	key, _ := hash.(cache.Key)
	return key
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
