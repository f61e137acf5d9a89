package check

import (
	"go/types"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
)

// A factStore holds the facts of all packages. Each test variant has types of
// its own, and a pass can name only the objects of its dependencies, so one
// store serves all and no fact is copied.
type factStore struct {
	mu        sync.RWMutex
	byPackage map[*types.Package]map[factKey]analysis.Fact
}

type factKey struct {
	object types.Object // nil for a package fact
	kind   reflect.Type
}

func newFactStore() *factStore {
	return &factStore{byPackage: map[*types.Package]map[factKey]analysis.Fact{}}
}

// connect gives a pass its fact functions.
func (s *factStore) connect(pass *analysis.Pass) {
	pass.ImportObjectFact = func(object types.Object, fact analysis.Fact) bool { return s.get(object.Pkg(), object, fact) }
	pass.ImportPackageFact = func(pkg *types.Package, fact analysis.Fact) bool { return s.get(pkg, nil, fact) }
	pass.ExportObjectFact = func(object types.Object, fact analysis.Fact) {
		if object.Pkg() != pass.Pkg {
			panic("fact about " + object.String() + " of another package")
		}
		s.set(pass.Pkg, object, fact)
	}
	pass.ExportPackageFact = func(fact analysis.Fact) { s.set(pass.Pkg, nil, fact) }
	pass.AllObjectFacts = func() (all []analysis.ObjectFact) {
		s.each(pass, func(_ *types.Package, object types.Object, fact analysis.Fact) {
			if object != nil {
				all = append(all, analysis.ObjectFact{Object: object, Fact: fact})
			}
		})
		return all
	}
	pass.AllPackageFacts = func() (all []analysis.PackageFact) {
		s.each(pass, func(pkg *types.Package, object types.Object, fact analysis.Fact) {
			if object == nil {
				all = append(all, analysis.PackageFact{Package: pkg, Fact: fact})
			}
		})
		return all
	}
}

func (s *factStore) get(pkg *types.Package, object types.Object, into analysis.Fact) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	fact, ok := s.byPackage[pkg][factKey{object, reflect.TypeOf(into)}]
	if ok {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(fact).Elem())
	}
	return ok
}

func (s *factStore) set(pkg *types.Package, object types.Object, fact analysis.Fact) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byPackage[pkg] == nil {
		s.byPackage[pkg] = map[factKey]analysis.Fact{}
	}
	s.byPackage[pkg][factKey{object, reflect.TypeOf(fact)}] = fact
}

// each visits the facts of the pass's analyzer in its package and that package's dependencies.
func (s *factStore) each(pass *analysis.Pass, visit func(*types.Package, types.Object, analysis.Fact)) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	seen := map[*types.Package]bool{}
	var walk func(*types.Package)
	walk = func(pkg *types.Package) {
		if seen[pkg] {
			return
		}
		seen[pkg] = true
		for key, fact := range s.byPackage[pkg] {
			if slices.ContainsFunc(pass.Analyzer.FactTypes, func(f analysis.Fact) bool { return reflect.TypeOf(f) == key.kind }) {
				visit(pkg, key.object, fact)
			}
		}
		for _, imported := range pkg.Imports() {
			walk(imported)
		}
	}
	walk(pass.Pkg)
}
