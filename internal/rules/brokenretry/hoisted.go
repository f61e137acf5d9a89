package brokenretry

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
)

// hoisted holds the assignments that stand right before a retry and belong inside it, after the read.
type hoisted struct {
	statements []ast.Stmt
	changes    []*flow.Event
}

// findHoisted returns the plain assignments to the written object that lead up to the retry, that mean the same at target,
// and that read, the code that is to run before them, does not need.
func (r retry) findHoisted(e *edit.Editor, variable *types.Var, object flow.Ref, read ast.Node, target token.Pos) hoisted {
	var h hoisted
	if _, runsAtOnce := r.call.Instr.(*ir.Call); !runsAtOnce {
		return h
	}
	stmt, list := e.Statement(r.call.Syntax())
	for i := slices.Index(list, stmt) - 1; i >= 0; i-- {
		assign, ok := list[i].(*ast.AssignStmt)
		if !ok || assign.Tok != token.ASSIGN || len(assign.Lhs) != 1 || !isOwnField(e.Info, assign.Lhs[0], variable) ||
			!r.isSettled(e, assign.Rhs[0], variable) || !e.MeansTheSameAt(assign, target) || selects(e.Info, read, assign.Lhs[0].(*ast.SelectorExpr)) {
			break
		}
		// A store in another block comes before a condition, which may keep the retry from running.
		changes := r.call.In.Select(object, func(change *flow.Event) bool {
			return change.Kind == flow.Change && change.IsContent() && change.Instr.Block() == r.call.Instr.Block() &&
				assign.Pos() <= change.Instr.Pos() && change.Instr.Pos() < assign.End()
		})
		if changes == nil {
			break
		}
		h.statements, h.changes = slices.Insert(h.statements, 0, list[i]), append(h.changes, changes...)
	}
	return h
}

// isOwnField reports whether expr is a field of the variable with no pointer or map on the way, which a fresh object may lack.
func isOwnField(info *types.Info, expr ast.Expr, variable *types.Var) bool {
	field, ok := expr.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	_, inStruct := info.TypeOf(field.X).Underlying().(*types.Struct)
	return edit.Variable(info, field.X) == variable || inStruct && isOwnField(info, field.X, variable)
}

func selects(info *types.Info, node ast.Node, field *ast.SelectorExpr) bool {
	return len(edit.Uses(info, node, info.Uses[field.Sel])) > 0
}

// isSettled reports whether value is a scalar that every attempt finds the same. A list or a map would undo other
// writers' entries, and the read would decode into what a pointer points to.
func (r retry) isSettled(e *edit.Editor, value ast.Expr, object *types.Var) bool {
	if e.Info.Types[value].Value != nil {
		return true
	}
	_, isScalar := e.Info.TypeOf(value).Underlying().(*types.Basic)
	variable, body := edit.Variable(e.Info, value), r.body.Syntax()
	return isScalar && variable != nil && variable != object && len(edit.Uses(e.Info, body, variable)) == 0
}

// cut deletes the assignments with their comments, and returns their text.
func (h hoisted) cut(e *edit.Editor) string {
	if h.statements == nil {
		return ""
	}
	from, to := e.StartWithComments(h.statements[0]), e.EndWithComment(h.statements[len(h.statements)-1])
	e.Delete(from, to)
	return e.Between(from, to)
}
