package load

import (
	"bytes"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/gcexportdata"
	"honnef.co/go/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/cache"
)

// maxAlone bounds the units of a run that read their imports from export data. Each reads them by itself,
// as under go vet, so for more than a few it is quicker to load all dependencies once, from source.
const maxAlone = 12

// exported holds the imports of one unit, by the paths in its files.
type exported map[string]*types.Package

// Import implements [types.Importer].
func (imports exported) Import(path string) (*types.Package, error) { return imports[path], nil }

func exportKey(n *node) cache.Key { return cache.KeyOf("export data", n.digest) }

// universeOf returns the packages that a unit has read so far, by import path. They have no positions, so they outlive a run.
func (p *Program) universeOf(n *node) map[string]*types.Package {
	key := cache.KeyOf("universe", n.listed.ID, n.root, n.digestOf(nil))
	universe := cache.Held[map[string]*types.Package](p.cfg.Cache, key)
	if universe == nil {
		universe = map[string]*types.Package{"unsafe": types.Unsafe}
		p.cfg.Cache.Hold(key, universe)
	}
	return universe
}

// checkAlone type-checks a unit against export data. It fails if the cache lacks some, or the unit has errors.
func (p *Program) checkAlone(n *node, unit *Unit) bool {
	imports, universe := exported{}, p.universeOf(n)
	read := func(n *node) bool {
		if pkg := universe[n.listed.PkgPath]; pkg != nil && pkg.Complete() {
			return true
		}
		_, err := gcexportdata.Read(bytes.NewReader(p.cfg.Cache.Get(exportKey(n))), p.fset, universe, n.listed.PkgPath)
		return err == nil
	}
	for _, path := range slices.Sorted(maps.Keys(n.imports)) {
		if !read(n.imports[path]) {
			return false
		}
		imports[path] = universe[n.imports[path].listed.PkgPath]
	}
	p.typeCheck(unit, imports)
	// Export data has only a part of the packages that it mentions, and a rule may look up more in one whose types the code has.
	return len(unit.Errors) == 0 && !slices.ContainsFunc(unit.touched(), func(n *node) bool { return !read(n) })
}

// touched returns the other packages that declare the types of a loaded unit's expressions, and the names that it uses.
func (u *Unit) touched() (nodes []*node) {
	paths := map[string]bool{}
	note := func(object types.Object) {
		if pkg := object.Pkg(); pkg != nil && pkg != u.Types {
			paths[pkg.Path()] = true
		}
	}
	for _, object := range u.TypesInfo.Uses {
		note(object)
	}
	for _, expr := range u.TypesInfo.Types {
		if named, ok := types.Unalias(typeutil.Dereference(expr.Type)).(*types.Named); ok {
			note(named.Obj())
		}
	}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if n := u.nodeBelow(path); n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// writeExports stores packages that have been loaded from source.
func (p *Program) writeExports(nodes []*node) {
	for _, imported := range nodes {
		imported.written.Do(func() {
			if imported.result == nil || imported.flaw != "" || p.cfg.Cache.Get(exportKey(imported)) != nil {
				return
			}
			store := p.cfg.Cache
			if !imported.full || imported.recalled {
				store = store.Lasting() // it is not what the user is changing
			}
			// Without positions, since the digest has none.
			if data := new(bytes.Buffer); gcexportdata.Write(data, nil, imported.result) == nil {
				store.Put(exportKey(imported), data.Bytes())
			}
		})
	}
}
