package edit

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Statement returns the statement of a block or case that is or holds node, and the list that it is in.
func (x *Index) Statement(node ast.Node) (ast.Stmt, []ast.Stmt) {
	for ; node != nil; node = x.parents[node] {
		stmt, _ := node.(ast.Stmt)
		if list := StatementsOf(x.parents[node]); !is.A[*ast.CaseClause](node) && !is.A[*ast.CommClause](node) && slices.Contains(list, stmt) {
			return stmt, list
		}
	}
	return nil, nil
}

// StatementsOf returns the statements of a block or a case, or nil for any other node.
func StatementsOf(block ast.Node) []ast.Stmt {
	switch block := block.(type) {
	case *ast.BlockStmt:
		return block.List
	case *ast.CaseClause:
		return block.Body
	case *ast.CommClause:
		return block.Body
	}
	return nil
}

// Following returns the statements after stmt in its block.
func (x *Index) Following(stmt ast.Stmt) []ast.Stmt {
	list := StatementsOf(x.parents[stmt])
	return list[slices.Index(list, stmt)+1:]
}

// Body returns the body of the innermost function around node, or nil.
func (x *Index) Body(node ast.Node) *ast.BlockStmt {
	for _, outer := range x.Around(node) {
		switch fn := outer.(type) {
		case *ast.FuncLit:
			return fn.Body
		case *ast.FuncDecl:
			return fn.Body
		}
	}
	return nil
}

// IsLoop reports whether node is a for statement.
func IsLoop(node ast.Node) bool { return is.A[*ast.ForStmt](node) || is.A[*ast.RangeStmt](node) }

// Target returns the statement that a break or continue refers to, or nil.
func (x *Index) Target(branch *ast.BranchStmt) ast.Node {
	for _, node := range x.Around(branch) {
		if labeled, ok := node.(*ast.LabeledStmt); ok && branch.Label != nil && labeled.Label.Name == branch.Label.Name {
			return labeled.Stmt
		}
		isSwitch := is.A[*ast.SwitchStmt](node) || is.A[*ast.TypeSwitchStmt](node) || is.A[*ast.SelectStmt](node)
		if branch.Label == nil && (IsLoop(node) || isSwitch && branch.Tok != token.CONTINUE) {
			return node
		}
	}
	return nil
}

// Continues reports whether stmt goes on to the next round of the loop.
func (x *Index) Continues(stmt ast.Stmt, loop ast.Node) bool {
	branch, ok := stmt.(*ast.BranchStmt)
	return ok && branch.Tok == token.CONTINUE && x.Target(branch) == loop
}

// Exits returns the statements in the nodes that leave them early, and the defer statements, which outlast them.
func (x *Index) Exits(nodes ...ast.Node) (exits []ast.Stmt) {
	for _, root := range nodes {
		ast.Inspect(root, func(node ast.Node) bool {
			if branch, ok := node.(*ast.BranchStmt); ok && (x.Target(branch) == nil || !Within(x.Target(branch), root)) ||
				is.A[*ast.ReturnStmt](node) || is.A[*ast.DeferStmt](node) {
				exits = append(exits, node.(ast.Stmt))
			}
			return !is.A[*ast.FuncLit](node)
		})
	}
	return exits
}

// Leaves reports whether control never gets past the end of the statements.
func (x *Index) Leaves(list []ast.Stmt) bool {
	switch stmt := Last(list).(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.BranchStmt:
		return stmt.Tok != token.FALLTHROUGH
	case *ast.ExprStmt:
		callee := x.Callee(stmt.X)
		fn, ok := callee.(*types.Func)
		return ok && kube.NeverReturns(fn) || callee == types.Universe.Lookup("panic")
	}
	return false
}

// DeadEnds returns the branches after from that control cannot leave for node without passing from again.
func (x *Index) DeadEnds(from token.Pos, node ast.Node) (ends []ast.Node) {
	ast.Inspect(x.DeclAt(from), func(n ast.Node) bool {
		if n == nil || n.End() <= from || node.Pos() <= n.Pos() || is.A[*ast.FuncLit](n) && !Within(node, n) {
			return false
		}
		list := StatementsOf(n)
		if !x.Leaves(list) || Within(node, n) || slices.ContainsFunc(x.Exits(Nodes(list)...), func(exit ast.Stmt) bool {
			branch, jumps := exit.(*ast.BranchStmt)
			return jumps && (branch.Tok != token.CONTINUE || x.Target(branch).Pos() > from || !Within(node, x.Target(branch)))
		}) {
			return true
		}
		ends = append(ends, Nodes(list)...)
		return false
	})
	return ends
}

// Callee returns what expr calls, or nil.
func (x *Index) Callee(expr ast.Expr) types.Object {
	if call, ok := ast.Unparen(expr).(*ast.CallExpr); ok {
		return typeutil.Callee(x.Info, call)
	}
	return nil
}

// NilTest returns the operand of a comparison with nil by op, or nil if cond is something else.
func (x *Index) NilTest(cond ast.Expr, op token.Token) ast.Expr {
	if test, ok := ast.Unparen(cond).(*ast.BinaryExpr); ok && test.Op == op && x.Info.Types[test.Y].IsNil() {
		return test.X
	}
	return nil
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
	Err    *types.Var
}

// CheckedCall returns the statements around call, if they have one of the forms of [Checked].
func (x *Index) CheckedCall(call *ast.CallExpr) (Checked, bool) {
	var c Checked
	c.First, _ = x.Statement(call)
	c.Assign, _ = x.parents[call].(*ast.AssignStmt)
	if c.Assign == nil || len(c.Assign.Rhs) != 1 {
		return Checked{}, false
	}
	if check, ok := c.First.(*ast.IfStmt); ok && check.Init == c.Assign {
		c.Check = check
	} else if rest := x.Following(c.First); c.First == c.Assign && len(rest) > 0 {
		if check, ok := rest[0].(*ast.IfStmt); ok && check.Init == nil {
			c.Check = check
		}
	}
	c.Err = Variable(x.Info, Last(c.Assign.Lhs))
	return c, c.Check != nil && c.Err != nil && Variable(x.Info, x.NilTest(c.Check.Cond, token.NEQ)) == c.Err
}
