package edit

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// Assigns reports whether code between two positions assigns to the variable.
func (e *Editor) Assigns(from, to token.Pos, variable *types.Var) bool {
	for node := range ast.Preorder(e.File) {
		if assign, ok := node.(*ast.AssignStmt); ok && from <= assign.Pos() && assign.Pos() < to {
			if slices.ContainsFunc(assign.Lhs, func(lhs ast.Expr) bool { return Variable(e.Info, lhs) == variable }) {
				return true
			}
		}
	}
	return false
}

// ReturnsBefore reports whether node is in a branch that always returns, and that ends before pos.
func (e *Editor) ReturnsBefore(node ast.Node, pos token.Pos) bool {
	if slices.ContainsFunc(e.Enclosing(node), func(outer ast.Node) bool {
		_, isClosure := outer.(*ast.FuncLit)
		return isClosure && outer.End() <= pos
	}) {
		return false
	}
	_, branch := e.Statement(node)
	if len(branch) == 0 {
		return false
	}
	last, returns := branch[len(branch)-1].(*ast.ReturnStmt)
	return returns && last.End() <= pos && !slices.ContainsFunc(branch, mayJump)
}

func mayJump(stmt ast.Stmt) bool {
	for node := range ast.Preorder(stmt) {
		if _, jumps := node.(*ast.BranchStmt); jumps {
			return true
		}
	}
	return false
}

// A Checked is a call whose error is tested at once, in one of the two usual forms:
//
//	if x, err := call(); err != nil { ... }
//
//	x, err := call()
//	if err != nil { ... }
type Checked struct {
	First  ast.Stmt // the if statement or the assignment
	Assign *ast.AssignStmt
	Check  *ast.IfStmt
}

// CheckedCall returns the statements around call, if they have one of the forms of [Checked] and no else.
func (e *Editor) CheckedCall(call *ast.CallExpr) (Checked, bool) {
	stmt, list := e.Statement(call)
	c := Checked{First: stmt}
	switch stmt := stmt.(type) {
	case *ast.IfStmt:
		c.Check = stmt
		c.Assign, _ = stmt.Init.(*ast.AssignStmt)
	case *ast.AssignStmt:
		if next := slices.Index(list, ast.Stmt(stmt)) + 1; next < len(list) {
			if check, ok := list[next].(*ast.IfStmt); ok && check.Init == nil {
				c.Assign, c.Check = stmt, check
			}
		}
	}
	if c.Assign == nil || c.Check.Else != nil || len(c.Assign.Rhs) != 1 || c.Assign.Rhs[0] != call {
		return Checked{}, false
	}
	test, ok := c.Check.Cond.(*ast.BinaryExpr)
	err := Variable(e.Info, c.Assign.Lhs[len(c.Assign.Lhs)-1])
	return c, ok && err != nil && test.Op == token.NEQ && Variable(e.Info, test.X) == err && e.Info.Types[test.Y].IsNil()
}

// Leaves reports whether the code after the check runs only if the call succeeded.
func (c Checked) Leaves() bool {
	if body := c.Check.Body.List; len(body) > 0 {
		switch body[len(body)-1].(type) {
		case *ast.ReturnStmt, *ast.BranchStmt:
			return true
		}
	}
	return false
}
