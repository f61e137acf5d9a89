package workspace

import (
	"path/filepath"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// addManifests adds the projects that can see some YAML files: the module around each file, and those nested in it.
func (w *Workspace) addManifests(files []string) error {
	if w.request.Joiner == nil {
		return nil
	}
	var tops []string
	for _, file := range files {
		top := paths.Enclosing(filepath.Dir(file), ".git")
		if m := moduleAround(filepath.Dir(file)); m != nil && m.hides(w.request.Dir, filepath.Dir(file)) {
			continue
		} else if m != nil {
			top = m.dir
		}
		tops = append(tops, top)
	}
	var code tree
	for _, top := range slices.Compact(slices.Sorted(slices.Values(tops))) {
		code.add(top)
	}
	for _, m := range code.modules {
		if w.excludesAll(m.files) || !slices.ContainsFunc(m.files, kubernetesCode{}.isIn) {
			continue
		}
		b, err := w.buildFor(m, "")
		if err != nil {
			return err
		}
		b.phase.Everywhere = true
	}
	return nil
}

// addContext adds the rest of the build's modules, since a package can rely on the markers and the registrations of any other.
func (b *build) addContext() {
	modules := workAround(b.Dir).modules()
	if home := moduleAround(b.Dir); home != nil && (b.Alone || len(modules) == 0) {
		modules = []*module{home}
	}
	for _, m := range modules {
		if pattern := wildcard(b.Dir, m.dir); !slices.Contains(b.Patterns, pattern) {
			b.Context = append(b.Context, pattern)
		}
	}
}

// distinct drops what several builds have left out alike.
func distinct(omissions []check.Omission) (kept []check.Omission) {
	for _, omission := range omissions {
		if !slices.Contains(kept, omission) {
			kept = append(kept, omission)
		}
	}
	return kept
}
