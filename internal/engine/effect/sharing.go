package effect

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// sharedBy returns the variables whose memory v may point into, at any time.
func (f *Func) sharedBy(v *types.Var) []*types.Var {
	if f.shares == nil {
		f.shares = map[*types.Var][]*types.Var{}
		for node := range ast.Preorder(f.body) {
			f.noteSharing(node)
		}
	}
	return f.shares[v]
}

func (f *Func) noteSharing(node ast.Node) {
	switch node := node.(type) {
	case *ast.AssignStmt:
		for i, target := range node.Lhs {
			f.share(target, node.Rhs[min(i, len(node.Rhs)-1)])
		}
	case *ast.ValueSpec:
		for i, name := range node.Names {
			if len(node.Values) > 0 {
				f.share(name, node.Values[min(i, len(node.Values)-1)])
			}
		}
	case *ast.RangeStmt:
		f.share(node.Value, node.X)
	case *ast.TypeSwitchStmt:
		if assign, ok := node.Assign.(*ast.AssignStmt); ok {
			for _, clause := range node.Body.List {
				if v, ok := f.pkg.info.Implicits[clause].(*types.Var); ok {
					f.shares[v] = f.roots(assign.Rhs[0])
				}
			}
		}
	case *ast.CallExpr:
		// A function literal is given parts of the other operands.
		args, _ := operands(f.pkg.info, node)
		for _, arg := range append(slices.Clip(args), node.Fun) {
			if literal, ok := ast.Unparen(arg).(*ast.FuncLit); ok {
				for param := range f.pkg.info.TypeOf(literal).(*types.Signature).Params().Variables() {
					f.shares[param] = f.sharedRoots(args...)
				}
			}
		}
	}
}

func (f *Func) share(target, value ast.Expr) {
	if target == nil || f.isInData(target) {
		return // or else each later change of the data would count as one of the value
	}
	if t := f.pkg.info.TypeOf(target); t != nil && canShare(t) {
		for _, v := range f.roots(target) {
			f.shares[v] = append(f.shares[v], f.sharedRoots(value)...)
		}
	}
}

// isInData reports whether expr is a part of an object, or of other API data that a pointer or a map leads to.
func (f *Func) isInData(expr ast.Expr) bool {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.SelectorExpr:
		selection := f.pkg.info.Selections[expr]
		return selection != nil && (kube.IsObject(selection.Recv()) || selection.Indirect() && kube.IsData(selection.Recv()) || f.isInData(expr.X))
	case *ast.IndexExpr:
		t := f.pkg.info.TypeOf(expr)
		_, isValue := t.Underlying().(*types.Struct)
		return isValue && kube.IsData(t) && !kube.IsObject(t) || f.isInData(expr.X)
	}
	return false
}

// roots returns the variables whose memory expr may be, or may point into.
func (f *Func) roots(expr ast.Expr) []*types.Var {
	info := f.pkg.info
	switch expr := expr.(type) {
	case *ast.Ident:
		if v, ok := info.ObjectOf(expr).(*types.Var); ok {
			return []*types.Var{v}
		}
	case *ast.SelectorExpr:
		if info.Selections[expr] == nil {
			return f.roots(expr.Sel)
		}
		return f.roots(expr.X)
	case *ast.ParenExpr:
		return f.roots(expr.X)
	case *ast.IndexExpr:
		return f.roots(expr.X)
	case *ast.SliceExpr:
		return f.roots(expr.X)
	case *ast.StarExpr:
		return f.roots(expr.X)
	case *ast.TypeAssertExpr:
		return f.roots(expr.X)
	case *ast.UnaryExpr:
		if expr.Op == token.AND {
			return f.roots(expr.X)
		}
	case *ast.CompositeLit:
		return f.sharedRoots(expr.Elts...)
	case *ast.CallExpr:
		if args, recv := operands(info, expr); !f.copies(expr, recv) {
			if recv != nil {
				return append(f.roots(args[0]), f.sharedRoots(args[1:]...)...)
			}
			return f.sharedRoots(args...)
		}
	}
	return nil
}

// sharedRoots returns the variables whose memory can be changed through a copy of one of the values.
func (f *Func) sharedRoots(values ...ast.Expr) []*types.Var {
	var roots []*types.Var
	for _, value := range values {
		if pair, ok := value.(*ast.KeyValueExpr); ok {
			value = pair.Value
		}
		if t := f.pkg.info.TypeOf(value); t != nil && canShare(t) {
			roots = append(roots, f.roots(value)...)
		}
	}
	return roots
}

// copies reports whether the result of a call shares nothing with its operands.
func (f *Func) copies(call *ast.CallExpr, recv types.Type) bool {
	callee := typeutil.Callee(f.pkg.info, call)
	sig, ok := f.pkg.info.TypeOf(call.Fun).(*types.Signature)
	if callee == nil || !ok {
		return false
	}
	if _, ok := kube.Classify(callee, sig, recv); ok {
		return true
	}
	if accessor, ok := kube.Accessor(callee, sig, recv); ok {
		return accessor.Action != kube.Returns
	}
	container, ok := f.pkg.info.TypeOf(call).Underlying().(interface{ Elem() types.Type })
	return ok && kube.EffectOf(callee).Action == kube.Clones && !canShare(container.Elem())
}

// canShare reports whether memory can be changed through a copy of a value of type t.
func canShare(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Kind() == types.UnsafePointer
	case *types.Array:
		return canShare(u.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(field *types.Var) bool { return canShare(field.Type()) })
	}
	return !kube.IsError(t) && !kube.IsContext(t)
}
