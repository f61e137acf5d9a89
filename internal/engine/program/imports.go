package program

import (
	"go/ast"
	"go/token"
	"go/types"

	"honnef.co/go/tools/go/ir"
)

// declareImports tells the IR of the imported functions and variables that the package names. Left to itself, it would
// make a value for all that each import declares, which takes as long as building the package. It makes methods on demand.
func (p *Package) declareImports(whole *ir.Program) {
	names, seen := map[*types.Package][]*ast.Ident{}, map[types.Object]bool{}
	for id, object := range p.Info.Uses {
		if pkg := object.Pkg(); pkg != nil && pkg != p.Types && !seen[object] && pkg.Scope().Lookup(id.Name) == object {
			names[pkg], seen[object] = append(names[pkg], id), true
		}
	}
	for _, imported := range p.Types.Imports() {
		// Of a declaration of constants the IR reads only what its names stand for, which may be anything.
		list := &ast.GenDecl{Tok: token.CONST, Specs: []ast.Spec{&ast.ValueSpec{Names: names[imported]}}}
		whole.CreatePackage(imported, []*ast.File{{Decls: []ast.Decl{list}}}, &types.Info{Defs: p.Info.Uses}, true)
	}
}
