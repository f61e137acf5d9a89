package refetch

import (
	"errors"
	"go/ast"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A listing is the List that the loop goes through.
type listing struct {
	call     *program.Call
	variable *types.Var
	// usedLater is set if other code may look at the items after the write.
	usedLater bool
}

// findList requires that the items reach the loop as the List returned them.
// Whatever filtered or changed them on the way would not be repeated.
func (l *loop) findList() error {
	call := l.send.Versions[0].Via
	if call == nil || call.API.Verb != kube.List || call.In != l.send.Call.In || call.Syntax() == nil || call.Syntax().End() > l.stmt.Pos() {
		return errors.New("the List is in another function, or does not come before the loop")
	}
	if slices.ContainsFunc(l.send.Versions, func(s memory.Provenance) bool { return s.Via != call }) {
		return errors.New("the items can come from more than one place")
	}
	l.list.call = call
	if call.API.Style == kube.Runtime {
		l.list.variable = l.Var(call.ArgSyntax(call.API.Object))
	} else if assign, ok := l.Parent(call.Syntax()).(*ast.AssignStmt); ok {
		l.list.variable = l.Var(assign.Lhs[0])
	}
	if l.list.variable == nil {
		return errors.New("the list is in no variable of its own")
	}
	l.list.usedLater = l.list.variable.Kind() != types.LocalVar || !edit.DeclaredIn(l.list.variable, l.Body(l.stmt)) ||
		slices.ContainsFunc(l.Around(l.stmt), func(outer ast.Node) bool { return edit.IsLoop(outer) && !edit.Within(call.Syntax(), outer) })
	return nil
}

// checkListUses requires that only the loop's own names for the item lead to it, until the loop is over.
func (l *loop) checkListUses() error {
	listed, _ := l.Statement(l.list.call.Syntax())
	header, _ := l.Statement(l.stmt) // with its label
	for _, use := range l.Uses(l.list.variable) {
		stmt, _ := l.Statement(use)
		items := ast.Node(use)
		if field, ok := l.Parent(use).(*ast.SelectorExpr); ok {
			items = field
		}
		switch parent, _ := l.Parent(items).(ast.Expr); {
		case l.Callee(parent) == types.Universe.Lookup("len"), l.nameOf(parent) != nil && edit.Within(use, l.body):
		case stmt == listed && !edit.Within(l.stmt, listed), edit.Within(use, l.list.call.Syntax()), stmt == header:
		case use.Pos() < listed.Pos() || l.stmt.End() < use.Pos():
			l.list.usedLater = true
		case edit.Within(use, l.body) || !l.OnlyLogs(stmt):
			return l.Refuse(use, "may filter or change the listed items, and the retry would not repeat that")
		}
	}
	return nil
}

// isItems reports whether expr is the slice of the listed items.
func (l *loop) isItems(expr ast.Expr) bool {
	if field, ok := ast.Unparen(expr).(*ast.SelectorExpr); ok && field.Sel.Name == "Items" {
		expr = field.X
	}
	return l.Var(expr) == l.list.variable
}
