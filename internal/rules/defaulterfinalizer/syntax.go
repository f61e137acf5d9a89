package defaulterfinalizer

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An addition is a statement that does nothing but add one finalizer to an object.
type addition struct {
	object, name ast.Expr
}

// parseAddition recognises AddFinalizer, also as a whole condition, an assignment to Finalizers and SetFinalizers.
func parseAddition(info *types.Info, stmt ast.Stmt) (addition, bool) {
	var expr ast.Expr
	switch stmt := stmt.(type) {
	case *ast.ExprStmt:
		expr = stmt.X
	case *ast.IfStmt:
		if stmt.Init == nil && stmt.Else == nil {
			expr = stmt.Cond
		}
	case *ast.AssignStmt:
		if id, ok := stmt.Lhs[0].(*ast.Ident); ok && id.Name == "_" && len(stmt.Lhs) == 1 {
			expr = stmt.Rhs[0]
		} else if len(stmt.Lhs) == 1 {
			return listAddition(info, ownerOf(stmt.Lhs[0], "Finalizers"), stmt.Rhs[0])
		}
	}
	call, ok := expr.(*ast.CallExpr)
	switch {
	case ok && len(call.Args) == 2 && kube.IsAddFinalizer(typeutil.Callee(info, call)):
		return addition{call.Args[0], call.Args[1]}, true
	case ok && len(call.Args) == 1:
		return listAddition(info, ownerOf(call.Fun, "SetFinalizers"), call.Args[0])
	}
	return addition{}, false
}

// ownerOf returns x for x.member and x.ObjectMeta.member, or nil.
func ownerOf(expr ast.Expr, member string) ast.Expr {
	selector, ok := expr.(*ast.SelectorExpr)
	if !ok || selector.Sel.Name != member {
		return nil
	}
	if owner := ownerOf(selector.X, kube.Metadata); owner != nil {
		return owner
	}
	return selector.X
}

// listAddition recognises []string{name}, and append(the finalizers of object, name).
func listAddition(info *types.Info, object, list ast.Expr) (addition, bool) {
	if object == nil {
		return addition{}, false
	}
	switch list := list.(type) {
	case *ast.CompositeLit:
		if len(list.Elts) == 1 {
			_, keyed := list.Elts[0].(*ast.KeyValueExpr)
			return addition{object, list.Elts[0]}, !keyed
		}
	case *ast.CallExpr:
		if typeutil.Callee(info, list) == types.Universe.Lookup("append") && len(list.Args) == 2 && !list.Ellipsis.IsValid() {
			owner := ownerOf(list.Args[0], "Finalizers")
			if getter, ok := list.Args[0].(*ast.CallExpr); ok {
				owner = ownerOf(getter.Fun, "GetFinalizers")
			}
			return addition{object, list.Args[1]}, owner != nil && types.ExprString(owner) == types.ExprString(object)
		}
	}
	return addition{}, false
}

// testsFinalizers reports whether cond looks at an object's finalizers.
func testsFinalizers(info *types.Info, cond ast.Expr) bool {
	return reads(info, cond, kube.FinalizerPart)
}

// reads reports whether expr names a field or a function that reads the given part of an object.
func reads(info *types.Info, expr ast.Expr, part kube.Part) bool {
	for node := range ast.Preorder(expr) {
		if id, ok := node.(*ast.Ident); ok {
			switch obj := info.Uses[id].(type) {
			case *types.Func:
				if kube.PartReadBy(obj) == part {
					return true
				}
			case *types.Var:
				if obj.IsField() && kube.PartOf(obj.Name()) == part {
					return true
				}
			}
		}
	}
	return false
}
