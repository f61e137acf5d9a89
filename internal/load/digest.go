package load

import (
	"crypto/sha256"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/cache"
)

// digestOf returns a hash of all that the types of a package depend on, given one of its own declarations.
// The imports must have theirs.
func (n *node) digestOf(own []byte) cache.Key {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %s %d %s", n.listed.PkgPath, n.listed.Name, len(own), own)
	for _, path := range slices.Sorted(maps.Keys(n.imports)) {
		fmt.Fprintf(hash, "%s\x00%s", path, n.imports[path].digest[:])
	}
	return cache.Key(hash.Sum(nil))
}

// describeDependency stands for the declarations of a package whose bodies are never read.
func (p *Program) describeDependency(n *node) []byte {
	// The folder of a module or of Go has its version in it, or the environment has.
	text := slices.Concat(p.envKey[:], []byte(strings.Join(n.listed.GoFiles, "\x00")+n.absence()))
	if p.env.isEditable(n.listed.Dir) {
		for _, name := range n.listed.GoFiles {
			hash := p.hashOf(name)
			text = append(text, hash[:]...)
		}
	}
	return text
}

// describeAPI returns a hash of what importers can see of a package. It has no positions, and
// no bodies, so that an edit of a function leaves it alone.
func describeAPI(pkg *types.Package, flaw string) cache.Key {
	var text strings.Builder
	describe := func(object types.Object) { fmt.Fprintln(&text, types.ObjectString(object, nil)) }
	for _, name := range pkg.Scope().Names() {
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.TypeName: // an exported declaration can lead to any
			describe(object)
			if named, ok := object.Type().(*types.Named); ok {
				for method := range named.Methods() {
					describe(method)
				}
			}
		case *types.Const:
			if object.Exported() {
				fmt.Fprintln(&text, types.ObjectString(object, nil), object.Val().ExactString())
			}
		default:
			if object.Exported() {
				describe(object)
			}
		}
	}
	if strings.Contains(text.String(), types.Typ[types.Invalid].String()) {
		text.WriteString(flaw) // it shows in the errors of importers
	}
	return sha256.Sum256([]byte(text.String()))
}

// keyOf returns a hash of all that a unit's syntax and types depend on, and of the files that analyzers may read.
func (p *Program) keyOf(n *node, unit *Unit) cache.Key {
	hashes := map[string]cache.Key{}
	for _, name := range slices.Concat(unit.GoFiles, unit.IgnoredFiles, unit.OtherFiles) {
		hashes[name] = p.hashOf(name)
	}
	return cache.KeyOf("unit", p.envKey, unit.ID, unit.Module, unit.Root, unit.Context, unit.Primary, unit.Imported, unit.GoFiles, hashes, n.digestOf(nil))
}
