package cachemutation

import (
	"go/ast"
	"slices"

	"github.com/ctrlvet/ctrlvet/analyzers/internal/edit"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/flow"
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
	for last+1 < len(list) && r.isCheck(list[last+1]) && !r.takesAnother(list[last+1]) && list[last+1].End() <= r.loan.mutations[0].Instr.Pos() {
		last++
	}
	return last
}

// checkedBranch returns the outermost branch in list that holds all the mutations and comes of a check, or nil.
func (r read) checkedBranch(list []ast.Stmt) *ast.BlockStmt {
	i := slices.IndexFunc(list, func(stmt ast.Stmt) bool { return r.holdsMutations(stmt) })
	if i < 0 {
		return nil
	}
	isChecked := false
	for branch := list[i]; ; {
		switch stmt := branch.(type) {
		case *ast.IfStmt:
			isChecked, branch = isChecked || r.isCheck(stmt), stmt.Else
			if r.holdsMutations(stmt.Body) {
				branch = stmt.Body
			}
		case *ast.BlockStmt:
			if !r.holdsMutations(stmt) {
				return nil
			} else if isChecked {
				return stmt
			}
			return r.checkedBranch(stmt.List)
		default:
			return nil
		}
	}
}

func (r read) holdsMutations(node ast.Node) bool {
	all := r.loan.mutations
	return node.Pos() <= all[0].Instr.Pos() && all[len(all)-1].Instr.Pos() < node.End()
}

// isCheck reports whether stmt is an if statement about the error or the ok.
func (r read) isCheck(stmt ast.Stmt) bool {
	check, ok := stmt.(*ast.IfStmt)
	return ok && slices.ContainsFunc(r.assign.Lhs[1:], func(result ast.Expr) bool {
		variable := edit.Variable(r.e.Info, result)
		return variable != nil && len(edit.Uses(r.e.Info, check.Cond, variable)) > 0
	})
}

// takesAnother reports whether a check replaces the object, and other code may hold the new one and count on its change.
func (r read) takesAnother(check ast.Stmt) bool {
	variable := edit.Variable(r.e.Info, r.assign.Lhs[0])
	return r.e.Assigns(check.Pos(), check.End(), variable) && slices.ContainsFunc(edit.Uses(r.e.Info, check, variable), func(use *ast.Ident) bool {
		return isAliased(r.e, use) && !getsAFreshObject(r.e, r.f, use)
	})
}

// getsAFreshObject reports whether a use of a variable assigns it a literal, or what the server answers.
func getsAFreshObject(e *edit.Editor, f *flow.Func, use *ast.Ident) bool {
	assign, ok := e.Enclosing(use)[1].(*ast.AssignStmt)
	if !ok || assign.Lhs[0] != ast.Expr(use) {
		return false
	}
	_, isLiteral := edit.Operand(assign.Rhs[0]).(*ast.CompositeLit)
	return isLiteral || slices.ContainsFunc(f.Calls(), func(c *flow.Call) bool { return c.API.Verb != 0 && c.Syntax() == assign.Rhs[0] })
}
