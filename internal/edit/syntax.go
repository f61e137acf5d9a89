package edit

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/ctrlvet/ctrlvet/internal/is"
)

// Variable returns the local variable or parameter that expr, or &expr, names, or nil.
func Variable(info *types.Info, expr ast.Expr) *types.Var {
	id, _ := ast.Unparen(Operand(expr)).(*ast.Ident)
	if id == nil || id.Name == "_" {
		return nil
	}
	if v, ok := info.ObjectOf(id).(*types.Var); ok && !v.IsField() && v.Kind() != types.PackageVar {
		return v
	}
	return nil
}

// Definition returns the value that a local variable is declared with, and the statement that declares it alone, or nil.
func (x *Index) Definition(v *types.Var) (value ast.Expr, stmt ast.Stmt) {
	switch parent := x.parents[x.defs[v]].(type) {
	case *ast.AssignStmt:
		if len(parent.Lhs) == 1 {
			return parent.Rhs[0], parent
		}
	case *ast.ValueSpec:
		decl := x.parents[parent].(*ast.GenDecl)
		if stmt, ok := x.parents[decl].(ast.Stmt); ok && len(decl.Specs) == 1 && len(parent.Names) == 1 && len(parent.Values) == 1 {
			return parent.Values[0], stmt
		}
	}
	return nil, nil
}

// Operand returns expr without a leading &, fit to stand before a selector.
func Operand(expr ast.Expr) ast.Expr {
	if address, ok := ast.Unparen(expr).(*ast.UnaryExpr); ok && address.Op == token.AND {
		return address.X
	}
	return expr
}

// IsPlace reports whether expr only names memory, so that it can be evaluated again.
func IsPlace(expr ast.Expr) bool {
	switch expr := expr.(type) {
	case *ast.Ident, *ast.BasicLit:
		return true
	case *ast.ParenExpr:
		return IsPlace(expr.X)
	case *ast.SelectorExpr:
		return IsPlace(expr.X)
	case *ast.IndexExpr:
		return IsPlace(expr.X) && IsPlace(expr.Index)
	case *ast.UnaryExpr:
		return expr.Op == token.AND && IsPlace(expr.X)
	}
	return false
}

// MethodCall returns x if expr is x.name(...), and else nil.
func MethodCall(expr ast.Expr, name string) (receiver ast.Expr) {
	if call, ok := ast.Unparen(expr).(*ast.CallExpr); ok {
		if method, ok := call.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == name {
			return method.X
		}
	}
	return nil
}

// Within reports whether inner lies in outer, or is outer.
func Within(inner, outer ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}

// DeclaredIn reports whether node declares obj.
func DeclaredIn(obj types.Object, node ast.Node) bool {
	return node.Pos() <= obj.Pos() && obj.Pos() < node.End()
}

// Find returns the nodes of type N under root.
func Find[N ast.Node](root ast.Node) (found []N) {
	for node := range ast.Preorder(root) {
		if n, ok := node.(N); ok {
			found = append(found, n)
		}
	}
	return found
}

// Nodes converts a list of statements or expressions.
func Nodes[N ast.Node](list []N) []ast.Node {
	nodes := make([]ast.Node, len(list))
	for i, n := range list {
		nodes[i] = n
	}
	return nodes
}

// Last returns the end of a list, or nil.
func Last[N ast.Node](list []N) (last N) {
	if len(list) > 0 {
		last = list[len(list)-1]
	}
	return last
}

// Returns reports whether stmt can end its function.
func Returns(stmt ast.Stmt) (found bool) {
	ast.Inspect(stmt, func(node ast.Node) bool {
		found = found || is.A[*ast.ReturnStmt](node)
		return !found && !is.A[*ast.FuncLit](node)
	})
	return found
}
