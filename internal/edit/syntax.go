package edit

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// Statement returns the statement of a block or case that holds node, and the list that it is in.
// It does not look beyond the function around node.
func (e *Editor) Statement(node ast.Node) (stmt ast.Stmt, list []ast.Stmt) {
	path := e.Enclosing(node)
	for i := 1; i < len(path); i++ {
		switch parent := path[i].(type) {
		case *ast.BlockStmt:
			list = parent.List
		case *ast.CaseClause:
			list = parent.Body
		case *ast.CommClause:
			list = parent.Body
		default:
			continue
		}
		stmt, _ = path[i-1].(ast.Stmt)
		if _, isCase := stmt.(*ast.CaseClause); !isCase && slices.Contains(list, stmt) {
			return stmt, list
		}
	}
	return nil, nil
}

// Variable returns the local variable or parameter that expr, or &expr, names, or nil.
func Variable(info *types.Info, expr ast.Expr) *types.Var {
	if address, ok := ast.Unparen(expr).(*ast.UnaryExpr); ok && address.Op == token.AND {
		expr = address.X
	}
	id, _ := ast.Unparen(expr).(*ast.Ident)
	if id == nil {
		return nil
	}
	if v, ok := info.ObjectOf(id).(*types.Var); ok && !v.IsField() && v.Parent() != v.Pkg().Scope() {
		return v
	}
	return nil
}

// Definition returns the value that a local variable is declared with, and the statement that declares it alone, or nil.
func (e *Editor) Definition(v *types.Var) (value ast.Expr, stmt ast.Stmt) {
	path := e.Enclosing(&ast.Ident{NamePos: v.Pos(), Name: v.Name()})
	switch parent := path[1].(type) {
	case *ast.AssignStmt:
		if len(parent.Lhs) == 1 {
			return parent.Rhs[0], parent
		}
	case *ast.ValueSpec:
		if decl := path[2].(*ast.GenDecl); len(decl.Specs) == 1 && len(parent.Names) == 1 && len(parent.Values) == 1 {
			return parent.Values[0], path[3].(ast.Stmt)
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

// Uses returns the identifiers under node that refer to obj.
func Uses(info *types.Info, node ast.Node, obj types.Object) []*ast.Ident {
	var uses []*ast.Ident
	for n := range ast.Preorder(node) {
		if id, ok := n.(*ast.Ident); ok && obj != nil && info.Uses[id] == obj {
			uses = append(uses, id)
		}
	}
	return uses
}

// MeansTheSameAt reports whether each name in node that is declared outside it means the same at pos.
func (e *Editor) MeansTheSameAt(node ast.Node, pos token.Pos) bool {
	same := true
	ast.Inspect(node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			same = same && e.MeansTheSameAt(n.X, pos)
			return false
		case *ast.Ident:
			obj := e.Info.Uses[n]
			if obj != nil && obj.Parent() != nil && (obj.Pos() < node.Pos() || node.End() <= obj.Pos()) {
				same = same && e.Lookup(n.Name, pos) == obj
			}
		}
		return same
	})
	return same
}
