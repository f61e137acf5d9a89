package refetch

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

func within(inner, outer ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}

func declaredIn(obj types.Object, node ast.Node) bool {
	return node.Pos() <= obj.Pos() && obj.Pos() < node.End()
}

// contains reports whether there is a node of type N under root for which match is true.
func contains[N ast.Node](root ast.Node, match func(N) bool) bool {
	for node := range ast.Preorder(root) {
		if n, ok := node.(N); ok && match(n) {
			return true
		}
	}
	return false
}

func asNodes[N ast.Node](list []N) []ast.Node {
	nodes := make([]ast.Node, len(list))
	for i, n := range list {
		nodes[i] = n
	}
	return nodes
}

func last[T any](list []T) (zero T) {
	if len(list) == 0 {
		return zero
	}
	return list[len(list)-1]
}

func all[T any](list []T, ok func(T) bool) bool {
	return !slices.ContainsFunc(list, func(x T) bool { return !ok(x) })
}

func isBasic(t types.Type) bool {
	_, ok := t.Underlying().(*types.Basic)
	return ok
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

func isBlank(expr ast.Expr) bool {
	id, ok := expr.(*ast.Ident)
	return ok && id.Name == "_"
}

// local returns the local variable that expr is the name of, or nil.
func (r *rewrite) local(expr ast.Expr) *types.Var {
	if _, ok := ast.Unparen(expr).(*ast.Ident); !ok || isBlank(expr) {
		return nil
	}
	return edit.Variable(r.Info, expr)
}

// locals returns the local variables that the nodes use.
func (r *rewrite) locals(nodes ...ast.Node) []*types.Var {
	var vars []*types.Var
	for _, node := range nodes {
		for n := range ast.Preorder(node) {
			if id, ok := n.(*ast.Ident); ok && r.Info.Uses[id] != nil {
				if v := r.local(id); v != nil {
					vars = append(vars, v)
				}
			}
		}
	}
	return vars
}

func (r *rewrite) mentions(v *types.Var, nodes ...ast.Node) bool {
	return v != nil && slices.Contains(r.locals(nodes...), v)
}

// reads returns the uses of v under node that the compiler counts: those that are not the target of an assignment.
func (r *rewrite) reads(v *types.Var, node ast.Node) []*ast.Ident {
	return slices.DeleteFunc(edit.Uses(r.Info, node, v), func(id *ast.Ident) bool {
		assign, ok := r.Enclosing(id)[1].(*ast.AssignStmt)
		return ok && (assign.Tok == token.ASSIGN || assign.Tok == token.DEFINE) && slices.Contains(assign.Lhs, ast.Expr(id))
	})
}

// callee returns what a call calls, and its receiver if it has one.
func (r *rewrite) callee(expr ast.Expr) (call *ast.CallExpr, fn types.Object, recv ast.Expr) {
	call, ok := ast.Unparen(expr).(*ast.CallExpr)
	if !ok {
		return nil, nil, nil
	}
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && r.Info.Selections[selector] != nil {
		recv = selector.X
	}
	return call, typeutil.Callee(r.Info, call), recv
}

// leaves reports whether control never gets past the end of the statements.
func (r *rewrite) leaves(list []ast.Stmt) bool {
	switch stmt := last(list).(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.BranchStmt:
		target := r.target(stmt)
		return target != nil && within(r.loop, target)
	case *ast.ExprStmt:
		_, callee, _ := r.callee(stmt.X)
		fn, ok := callee.(*types.Func)
		return ok && kube.NeverReturns(fn) || callee == types.Universe.Lookup("panic")
	}
	return false
}

// isPure reports whether the nodes do no more than compute and log.
func (r *rewrite) isPure(nodes ...ast.Node) bool {
	set := r.effects.Of(nodes...)
	return !set.Unknown && !slices.ContainsFunc(set.Written(), func(v *types.Var) bool {
		return !slices.ContainsFunc(nodes, func(n ast.Node) bool { return declaredIn(v, n) })
	})
}

// isLogged reports whether node is part of a statement that only logs, so that nothing depends on its value.
func (r *rewrite) isLogged(node ast.Node) bool {
	holder, _ := r.Statement(node)
	stmt, ok := holder.(*ast.ExprStmt)
	if !ok {
		return false
	}
	_, fn, _ := r.callee(stmt.X)
	return r.isPure(stmt) && !kube.IsAssertion(fn)
}

// definition is [edit.Editor.Definition] for the variables of the code being rewritten, and nil for any other.
func (r *rewrite) definition(v *types.Var) (value ast.Expr, stmt ast.Stmt) {
	if v == nil || !declaredIn(v, r.top) {
		return nil, nil
	}
	return r.Definition(v)
}

// isWrittenAfter reports whether code that follows pos may change v.
func (r *rewrite) isWrittenAfter(v *types.Var, pos token.Pos) bool {
	return contains(r.top, func(stmt ast.Stmt) bool {
		switch stmt.(type) {
		case *ast.AssignStmt, *ast.IncDecStmt, *ast.ExprStmt:
			return stmt.Pos() > pos && r.mentions(v, stmt) && r.effects.Of(stmt).Writes(v)
		}
		return false
	})
}
