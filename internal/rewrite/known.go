package rewrite

import (
	"go/token"
	"go/types"
)

// KnownFunc spells a function that the project phase has seen in a package, which this one need not import yet.
func (w *Rewriter) KnownFunc(pos token.Pos, importPath, name string, param types.Type, results ...types.Type) string {
	return w.editor.Vouch(pos, importPath, name, func(pkg *types.Package) types.Object {
		var vars []*types.Var
		for _, t := range results {
			vars = append(vars, types.NewParam(token.NoPos, pkg, "", t))
		}
		params := types.NewTuple(types.NewParam(token.NoPos, pkg, "", param))
		return types.NewFunc(token.NoPos, pkg, name, types.NewSignatureType(nil, nil, nil, params, types.NewTuple(vars...), false))
	})
}

// KnownStruct is the same for a struct type that has been seen to implement an interface.
func (w *Rewriter) KnownStruct(pos token.Pos, importPath, name string, implements types.Type) string {
	return w.editor.Vouch(pos, importPath, name, func(pkg *types.Package) types.Object {
		embedded := types.NewField(token.NoPos, pkg, "Embedded", implements, true)
		return types.NewNamed(types.NewTypeName(token.NoPos, pkg, name, nil), types.NewStruct([]*types.Var{embedded}, nil), nil).Obj()
	})
}
