package rewrite

import (
	"cmp"
	"go/ast"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// AddExit adds statements that may return from the function. No lock may be held there. And either
// a return just above shows that the function has nothing to undo, or all that it has done so far is known.
func (w *Rewriter) AddExit(at Point, statements string) error {
	body := w.Body(at.stmt)
	f := w.funcAt(body.Pos())
	before := f.Between(body.Pos(), at.Pos()).Without(w.DeadEnds(body.Pos(), at)...).Without(w.undoneByDefer(body)...)
	if err := w.Refuse(before.Doing(kube.Syncs), "takes a lock or the like, which the new return may leave held"); err != nil {
		return err
	}
	if !w.followsBareReturn(at) {
		if err := cmp.Or(
			w.Refuse(before.Doing(kube.Unknown), "may start something that the new return would not finish"),
			w.Refuse(f.Between(at.Pos(), body.End()).Without(w.undoneByDefer(body)...).Doing(kube.Syncs), "uses a lock or the like, and the new return would skip that"),
		); err != nil {
			return err
		}
	}
	// Where the author leaves blank lines, the exit gets a paragraph too.
	indent := w.Indent(at.stmt.Pos())
	switch text, rest := w.editor.Format(statements, at.stmt.Pos()), w.Following(at.stmt); {
	case !at.after:
		w.editor.Insert(w.StartWithComments(at.stmt), text+"\n\n"+indent)
	case len(rest) > 0 && strings.Count(w.Between(w.EndWithComment(at.stmt), w.StartWithComments(rest[0])), "\n") > 1:
		w.editor.Insert(w.EndWithComment(at.stmt), "\n\n"+indent+text)
	default:
		w.Insert(at, statements)
	}
	return nil
}

// undoneByDefer returns the defer statements of a function, each with the statement before it.
func (w *Rewriter) undoneByDefer(body *ast.BlockStmt) (pairs []ast.Node) {
	for _, deferral := range edit.Find[*ast.DeferStmt](body) {
		pairs = append(pairs, deferral)
		stmt, list := w.Statement(deferral)
		if i := slices.Index(list, stmt); i > 0 && w.Effects(deferral).Doing(kube.Syncs) != nil {
			pairs = append(pairs, list[i-1])
		}
	}
	return pairs
}

// followsBareReturn reports whether the point is right after a branch that only logs and returns.
func (w *Rewriter) followsBareReturn(at Point) bool {
	test, ok := at.stmt.(*ast.IfStmt)
	return ok && at.after && test.Else == nil && w.OnlyReturns(test.Body.List)
}

// OnlyReturns reports whether statements do no more than log and then return.
func (w *Rewriter) OnlyReturns(list []ast.Stmt) bool {
	return is.A[*ast.ReturnStmt](edit.Last(list)) && !slices.ContainsFunc(list[:len(list)-1], func(s ast.Stmt) bool { return !w.OnlyLogs(s) })
}

// Skip requires that the rest of a loop's round may be left out. It may only keep count and report, unless
// onFailure, the code for a failed write, already goes on to the next round. That is left out too.
func (w *Rewriter) Skip(loop ast.Stmt, onFailure, rest []ast.Stmt) error {
	const work = kube.AnySide &^ kube.Reports
	if err := w.Refuse(w.Effects(edit.Nodes(onFailure)...).Doing(work), "would not run for an item that the retry skips"); err != nil || w.Continues(edit.Last(onFailure), loop) {
		return err
	}
	if err := w.Refuse(w.Effects(edit.Nodes(rest)...).Doing(work), "would not run for an item that the retry skips"); err != nil {
		return err
	}
	for _, exit := range w.Exits(edit.Nodes(rest)...) {
		if !w.Continues(exit, loop) {
			return w.Refuse(exit, "ends the loop, and would not run for an item that the retry skips")
		}
	}
	return nil
}

// PassesError requires that a function does nothing but log and return when a call in it fails, also in what it has deferred.
func (w *Rewriter) PassesError(call *ast.CallExpr) error {
	stmt, _ := w.Statement(call)
	onFailure := []ast.Stmt{stmt}
	if checked, ok := w.CheckedCall(call); ok {
		onFailure = checked.Check.Body.List
	} else if is.A[*ast.AssignStmt](stmt) {
		onFailure = w.Following(stmt)
	}
	if !is.A[*ast.ReturnStmt](edit.Last(onFailure)) {
		return w.Refuse(call, "is followed by more than the return of its error")
	}
	failure := w.Effects(edit.Nodes(onFailure)...).Without(call).Without(w.Logs(edit.Nodes(onFailure)...)...)
	acts := cmp.Or(failure.Doing(kube.AnySide), failure.WritingOutside(func(l effect.Location) bool { return l.IsOwn() && kube.IsError(l.Var.Type()) }))
	for _, exit := range w.Exits(w.Body(call)) {
		if is.A[*ast.DeferStmt](exit) {
			acts = cmp.Or(acts, w.Busy(kube.Syncs, exit))
		}
	}
	return w.Refuse(acts, "would act on a conflict")
}
