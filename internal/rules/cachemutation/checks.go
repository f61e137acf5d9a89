package cachemutation

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
)

// A read is the assignment that takes a loan from the cache. An author puts the copy after the checks of its error or its ok.
type read struct {
	e      *edit.Editor
	f      *flow.Func
	loan   *loan
	assign *ast.AssignStmt
}

// lastCheck returns the index in list of the last of the checks that follow the read, or else of the read.
func (r read) lastCheck(list []ast.Stmt) int {
	last := slices.Index(list, ast.Stmt(r.assign))
	for i := last + 1; i < len(list) && list[i].End() <= r.loan.mutations[0].Instr.Pos(); i++ {
		if (r.isCheck(list[i]) || r.skipsNil(list[i])) && !r.takesAnother(list[i]) {
			last = i
		} else if !r.setsAConstant(list[i]) {
			break
		}
	}
	return last
}

// skipsNil reports whether stmt leaves if the read gave no object.
func (r read) skipsNil(stmt ast.Stmt) bool {
	if !isGuard(stmt) {
		return false
	}
	test, ok := stmt.(*ast.IfStmt).Cond.(*ast.BinaryExpr)
	return ok && test.Op == token.EQL && r.e.Info.Types[test.Y].IsNil() && edit.Variable(r.e.Info, test.X) == edit.Variable(r.e.Info, r.assign.Lhs[0])
}

// setsAConstant reports whether stmt is like found := true, which a check goes on to correct.
func (r read) setsAConstant(stmt ast.Stmt) bool {
	assign, ok := stmt.(*ast.AssignStmt)
	return ok && len(assign.Lhs) == 1 && edit.Variable(r.e.Info, assign.Lhs[0]) != nil && r.e.Info.Types[assign.Rhs[0]].Value != nil
}

// checkedBranch returns the outermost branch in list that holds all the mutations and comes of a check, or nil.
func (r read) checkedBranch(list []ast.Stmt) []ast.Stmt {
	for _, stmt := range list {
		_, branches := choiceOf(stmt)
		if i := slices.IndexFunc(branches, r.holdsMutations); i >= 0 && r.isCheck(stmt) {
			return branches[i]
		} else if i >= 0 {
			return r.checkedBranch(branches[i])
		}
	}
	return nil
}

func (r read) holdsMutations(branch []ast.Stmt) bool {
	all := r.loan.mutations
	return len(branch) > 0 && branch[0].Pos() <= all[0].Instr.Pos() && all[len(all)-1].Instr.Pos() < branch[len(branch)-1].End()
}

// isCheck reports whether stmt branches on the error or the ok.
func (r read) isCheck(stmt ast.Stmt) bool {
	conditions, _ := choiceOf(stmt)
	return slices.ContainsFunc(r.assign.Lhs[1:], func(result ast.Expr) bool {
		variable := edit.Variable(r.e.Info, result)
		return variable != nil && slices.ContainsFunc(conditions, func(cond ast.Expr) bool { return len(edit.Uses(r.e.Info, cond, variable)) > 0 })
	})
}

// choiceOf returns the conditions and the branches of a switch, or of an if statement with all its elses.
func choiceOf(stmt ast.Stmt) (conditions []ast.Expr, branches [][]ast.Stmt) {
	switch stmt := stmt.(type) {
	case *ast.IfStmt:
		conditions, branches = choiceOf(stmt.Else)
		return append(conditions, stmt.Cond), append(branches, stmt.Body.List)
	case *ast.BlockStmt:
		return nil, [][]ast.Stmt{stmt.List}
	case *ast.SwitchStmt:
		for _, clause := range stmt.Body.List {
			clause := clause.(*ast.CaseClause)
			conditions, branches = append(conditions, clause.List...), append(branches, clause.Body)
		}
	}
	return conditions, branches
}

// takesAnother reports whether a check replaces the object, and other code may hold the new one and count on its change.
func (r read) takesAnother(check ast.Stmt) bool {
	variable := edit.Variable(r.e.Info, r.assign.Lhs[0])
	return r.e.Assigns(check.Pos(), check.End(), variable) && slices.ContainsFunc(edit.Uses(r.e.Info, check, variable), func(use *ast.Ident) bool {
		return mayShare(r.e, r.f, use) && !r.e.ReturnsBefore(use, check.End())
	})
}

// mayShare reports whether a use of the variable may leave it holding an object that other code holds too.
func mayShare(e *edit.Editor, f *flow.Func, use *ast.Ident) bool {
	return isAliased(e, use) && !getsAFreshObject(e, f, use)
}

// getsAFreshObject reports whether a use of a variable assigns it nil, a literal, or what the server answers.
func getsAFreshObject(e *edit.Editor, f *flow.Func, use *ast.Ident) bool {
	assign, ok := e.Enclosing(use)[1].(*ast.AssignStmt)
	if !ok || assign.Lhs[0] != ast.Expr(use) {
		return false
	}
	_, isLiteral := edit.Operand(assign.Rhs[0]).(*ast.CompositeLit)
	return isLiteral || e.Info.Types[assign.Rhs[0]].IsNil() || slices.ContainsFunc(f.Calls(), func(c *flow.Call) bool { return c.API.Verb != 0 && c.Syntax() == assign.Rhs[0] })
}
