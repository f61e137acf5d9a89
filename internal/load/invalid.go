package load

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"
)

// blameDependency adds an error if the unit uses something that an error in a
// dependency left without a type. The type checker passes over such code in
// silence, or reports only the consequences.
func (n *node) blameDependency(unit *Unit) {
	var first *ast.Ident
	for id, object := range unit.TypesInfo.Uses {
		_, isPackage := object.(*types.PkgName)
		foreign := object.Pkg() != nil && object.Pkg() != unit.Types && object.Pkg() != types.Unsafe
		if foreign && !isPackage && (first == nil || id.Pos() < first.Pos()) && isInvalid(object.Type(), 0) {
			first = id
		}
	}
	if first == nil {
		return
	}
	flaw := n.flaw
	for _, imported := range n.imports {
		if imported.flaw != "" && imported.result != nil && imported.result.Types == unit.TypesInfo.Uses[first].Pkg() {
			flaw = imported.flaw
		}
	}
	n.flaw = flaw
	unit.Errors = slices.Insert(unit.Errors, 0, packages.Error{
		Pos: unit.Fset.Position(first.Pos()).String(), Kind: packages.TypeError,
		Msg: fmt.Sprintf("the type of %s is unknown because a dependency does not compile: %s", first.Name, flaw),
	})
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
	const maxDepth = 4 // types can be recursive
	if depth > maxDepth {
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
