package edit

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"sort"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/is"
)

// An Index finds its way through the syntax of one package, without a search of it for each question.
type Index struct {
	Info *types.Info

	pass    *analysis.Pass
	parents map[ast.Node]ast.Node
	defs    map[types.Object]*ast.Ident
	uses    map[types.Object][]*ast.Ident // in source order
	files   map[*ast.File]*File

	ignored  map[string]bool           // see declaredByIgnoredFiles
	standIns map[string]*types.Package // see packageAt
}

// NewIndex indexes the package of the pass.
func NewIndex(pass *analysis.Pass) *Index {
	x := &Index{
		Info: pass.TypesInfo, pass: pass, parents: map[ast.Node]ast.Node{},
		defs: map[types.Object]*ast.Ident{}, uses: map[types.Object][]*ast.Ident{}, files: map[*ast.File]*File{},
		standIns: map[string]*types.Package{},
	}
	for _, file := range pass.Files {
		ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
			if len(stack) > 0 {
				x.parents[node] = stack[len(stack)-1]
			}
			if id, ok := node.(*ast.Ident); ok && x.Info.Uses[id] != nil {
				x.uses[x.Info.Uses[id]] = append(x.uses[x.Info.Uses[id]], id)
			} else if ok && x.Info.Defs[id] != nil {
				x.defs[x.Info.Defs[id]] = id
			}
			return true
		})
	}
	return x
}

// Parent returns the node right around node, or nil for a file.
func (x *Index) Parent(node ast.Node) ast.Node { return x.parents[node] }

// Around returns the nodes around node, from its parent out to the file.
func (x *Index) Around(node ast.Node) (path []ast.Node) {
	for node = x.parents[node]; node != nil; node = x.parents[node] {
		path = append(path, node)
	}
	return path
}

// Uses returns the identifiers that refer to obj.
func (x *Index) Uses(obj types.Object) []*ast.Ident { return x.uses[obj] }

// Mentions reports whether one of the nodes refers to obj.
func (x *Index) Mentions(obj types.Object, nodes ...ast.Node) bool {
	return slices.ContainsFunc(x.uses[obj], func(id *ast.Ident) bool {
		return slices.ContainsFunc(nodes, func(node ast.Node) bool { return Within(id, node) })
	})
}

func (x *Index) syntaxAt(pos token.Pos) *ast.File {
	return x.pass.Files[slices.IndexFunc(x.pass.Files, func(f *ast.File) bool { return f.FileStart <= pos && pos <= f.FileEnd })]
}

// DeclAt returns the top-level declaration that holds pos.
func (x *Index) DeclAt(pos token.Pos) ast.Decl {
	decls := x.syntaxAt(pos).Decls
	return decls[sort.Search(len(decls), func(i int) bool { return decls[i].End() > pos })]
}

// Scope returns the innermost scope at pos.
func (x *Index) Scope(pos token.Pos) *types.Scope {
	if fn, ok := x.DeclAt(pos).(*ast.FuncDecl); ok && x.Info.Scopes[fn.Type].Contains(pos) {
		return x.Info.Scopes[fn.Type].Innermost(pos)
	}
	return x.Info.Scopes[x.syntaxAt(pos)].Innermost(pos)
}

// Lookup returns what name means at pos, or nil.
func (x *Index) Lookup(name string, pos token.Pos) types.Object {
	_, obj := x.Scope(pos).LookupParent(name, pos)
	return obj
}

// FreeNames returns the identifiers in node that take their meaning from a scope around it.
func (x *Index) FreeNames(node ast.Node) (free []*ast.Ident) {
	for n := range ast.Preorder(node) {
		id, ok := n.(*ast.Ident)
		if !ok {
			continue
		}
		selector, _ := x.parents[id].(*ast.SelectorExpr)
		if obj := x.Info.Uses[id]; obj != nil && obj.Parent() != nil && !is.A[*types.Label](obj) && !DeclaredIn(obj, node) && (selector == nil || selector.Sel != id) {
			free = append(free, id)
		}
	}
	return free
}

// MeansTheSameAt reports whether each name in node that is declared outside it means the same at pos.
func (x *Index) MeansTheSameAt(node ast.Node, pos token.Pos) bool {
	return !slices.ContainsFunc(x.FreeNames(node), func(id *ast.Ident) bool { return x.Lookup(id.Name, pos) != x.Info.Uses[id] })
}

// Declares reports whether this package imports a package whose version has the given name.
func (x *Index) Declares(importPath, name string) bool {
	return slices.ContainsFunc(x.pass.Pkg.Imports(), func(p *types.Package) bool { return p.Path() == importPath && p.Scope().Lookup(name) != nil })
}

// Imports returns the packages that this package imports.
func (x *Index) Imports() []*types.Package { return x.pass.Pkg.Imports() }

// Position returns where a node starts.
func (x *Index) Position(node ast.Node) token.Position { return x.pass.Fset.Position(node.Pos()) }
