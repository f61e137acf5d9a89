package load

import (
	"os"
	"slices"

	"golang.org/x/tools/go/packages"
)

// A storedListing is a listing without errors, in which numbers stand for pointers.
type storedListing struct {
	Packages   []storedPackage // each after those that it imports
	Modules    []*packages.Module
	All, Named []int
}

type storedPackage struct {
	_                                 struct{} `cbor:",toarray"`
	ID, Name, PkgPath, Dir, ForTest   string
	GoFiles, OtherFiles, IgnoredFiles []string
	Imports                           map[string]int
	Module                            int // 0 is nil
}

func store(l listing) *storedListing {
	stored := &storedListing{Modules: []*packages.Module{nil}}
	numbers, modules := map[*packages.Package]int{}, map[string]int{}
	for pkg := range packages.Postorder(l.all) {
		s := storedPackage{
			ID: pkg.ID, Name: pkg.Name, PkgPath: pkg.PkgPath, Dir: pkg.Dir, ForTest: pkg.ForTest,
			GoFiles: pkg.GoFiles, OtherFiles: pkg.OtherFiles, IgnoredFiles: pkg.IgnoredFiles, Imports: map[string]int{},
		}
		for path, imported := range pkg.Imports {
			s.Imports[path] = numbers[imported]
		}
		if m := pkg.Module; m != nil {
			if modules[m.Path] == 0 {
				modules[m.Path], stored.Modules = len(stored.Modules), append(stored.Modules, m)
			}
			s.Module = modules[m.Path]
		}
		numbers[pkg], stored.Packages = len(stored.Packages), append(stored.Packages, s)
	}
	for _, pkg := range l.all {
		stored.All = append(stored.All, numbers[pkg])
	}
	for _, pkg := range l.named {
		stored.Named = append(stored.Named, numbers[pkg])
	}
	return stored
}

func (stored *storedListing) restore() (l listing) {
	all := make([]packages.Package, len(stored.Packages))
	for i, s := range stored.Packages {
		all[i] = packages.Package{
			ID: s.ID, Name: s.Name, PkgPath: s.PkgPath, Dir: s.Dir, ForTest: s.ForTest, Module: stored.Modules[s.Module],
			GoFiles: s.GoFiles, OtherFiles: s.OtherFiles, IgnoredFiles: s.IgnoredFiles, Imports: make(map[string]*packages.Package, len(s.Imports)),
		}
		for path, number := range s.Imports {
			all[i].Imports[path] = &all[number]
		}
	}
	for _, number := range stored.All {
		l.all = append(l.all, &all[number])
	}
	for _, number := range stored.Named {
		l.named = append(l.named, &all[number])
	}
	return l
}

// isDownloaded reports whether the modules are still there. If not, the go command fetches them again.
func (stored *storedListing) isDownloaded() bool {
	return !slices.ContainsFunc(stored.Modules[1:], func(m *packages.Module) bool {
		_, err := os.Stat(m.Dir)
		return err != nil && m.Dir != "" // a vendored one has none
	})
}
