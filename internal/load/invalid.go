package load

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"
	"honnef.co/go/tools/go/types/typeutil"
)

// maxTypeDepth ends the search of a recursive type.
const maxTypeDepth = 4

// blameDependency adds an error if the unit uses something that an error in a
// dependency left without a type. The type checker passes over such code in
// silence, or reports only the consequences.
func (n *node) blameDependency(unit *Unit) {
	first, from := firstUntyped(unit)
	if first == nil {
		return
	}
	flaw := n.flaw
	for _, imported := range n.imports {
		if imported.flaw != "" && imported.result != nil && imported.result == from {
			flaw = imported.flaw
		}
	}
	n.flaw = flaw
	unit.Errors = slices.Insert(unit.Errors, 0, packages.Error{
		Pos: unit.Fset.Position(first.Pos()).String(), Kind: packages.TypeError,
		Msg: fmt.Sprintf("the type of %s is unknown because a dependency does not compile: %s", first.Name, flaw),
	})
}

// firstUntyped returns the first name in the unit that another package leaves without a type, and that package.
func firstUntyped(unit *Unit) (*ast.Ident, *types.Package) {
	isForeign := func(pkg *types.Package) bool { return pkg != nil && pkg != unit.Types && pkg != types.Unsafe }
	for _, file := range unit.Syntax {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.Ident:
				if object := unit.TypesInfo.Uses[node]; object != nil && isForeign(object.Pkg()) && isInvalid(object.Type(), 0) {
					return node, object.Pkg()
				}
			case *ast.SelectorExpr:
				if t := unit.TypesInfo.TypeOf(node.X); t != nil && unit.TypesInfo.Uses[node.Sel] == nil {
					if field := invalidEmbedding(t, 0); field != nil && isForeign(field.Pkg()) {
						return node.Sel, field.Pkg()
					}
				}
			}
		}
	}
	return nil, nil
}

// invalidEmbedding returns a field without a type whose members t would have, or nil.
func invalidEmbedding(t types.Type, depth int) *types.Var {
	fields, ok := typeutil.Dereference(t).Underlying().(*types.Struct)
	if !ok || depth > maxTypeDepth {
		return nil
	}
	for field := range fields.Fields() {
		if !field.Embedded() {
			continue
		}
		if isInvalid(field.Type(), 0) {
			return field
		}
		if inner := invalidEmbedding(field.Type(), depth+1); inner != nil {
			return inner
		}
	}
	return nil
}

func exportsInvalidType(pkg *types.Package) bool {
	return slices.ContainsFunc(pkg.Scope().Names(), func(name string) bool {
		object := pkg.Scope().Lookup(name)
		return object.Exported() && (isInvalid(object.Type(), 0) || hasInvalidMember(object.Type()))
	})
}

func hasInvalidMember(t types.Type) bool {
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if field.Exported() && isInvalid(field.Type(), 0) {
				return true
			}
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method.Obj().Exported() && isInvalid(method.Type(), 0) {
			return true
		}
	}
	return false
}

// isInvalid reports whether t is invalid, or yields an invalid type by a step
// that names nothing, such as a call or an index.
func isInvalid(t types.Type, depth int) bool {
	if depth > maxTypeDepth {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.Invalid
	case *types.Map:
		return isInvalid(t.Key(), depth+1) || isInvalid(t.Elem(), depth+1)
	case interface{ Elem() types.Type }:
		return isInvalid(t.Elem(), depth+1)
	case *types.Signature:
		for _, tuple := range []*types.Tuple{t.Params(), t.Results()} {
			for v := range tuple.Variables() {
				if isInvalid(v.Type(), depth+1) {
					return true
				}
			}
		}
	}
	return false
}
