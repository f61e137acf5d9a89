package refetch

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An outcome is what the loop does with the result of the write.
type outcome struct {
	assign *ast.AssignStmt // takes the error; may be nil
	err    *types.Var
	// handling is the write's statement and those after it that do nothing when the error is nil, apart from an else.
	handling  []ast.Stmt
	onFailure []ast.Stmt  // the bodies of its tests
	check     *ast.IfStmt // the last of them, if it tests for any failure, or for success
	onSuccess []ast.Stmt  // what that test runs if the write succeeded
	rest      []ast.Stmt  // of the write's block
}

func (l *loop) findOutcome() error {
	o, stmt := &l.outcome, l.writeStep().stmt
	result := ast.Expr(l.write)
	for call, ok := l.Parent(result).(*ast.CallExpr); ok && l.passesOn(call, result); call, ok = l.Parent(result).(*ast.CallExpr) {
		result = call
	}
	if assign, ok := l.Parent(result).(*ast.AssignStmt); ok && len(assign.Rhs) == 1 {
		o.assign = assign
		if o.err = l.Var(edit.Last(assign.Lhs)); o.err != nil && !kube.IsError(o.err.Type()) {
			o.err = nil
		}
		if len(assign.Lhs) > 1 && l.Text(assign.Lhs[0]) != "_" {
			return errors.New("the loop goes on with the object that the write returns")
		}
	}
	o.handling, o.rest = []ast.Stmt{stmt}, l.Following(stmt)
	switch test, isTest := stmt.(*ast.IfStmt); {
	case isTest && (test.Init == o.assign || test.Init == nil && l.NilTest(test.Cond, token.NEQ) == result) && l.handles(test, result):
	case !isTest && (stmt == ast.Stmt(o.assign) || stmt == l.Parent(result)) && l.Exits(stmt) == nil:
	default:
		return errors.New("the write is not a statement of its own, with a plain test of its error")
	}
	for o.err != nil && o.check == nil && len(o.rest) > 0 && stmt == ast.Stmt(o.assign) {
		if test, ok := o.rest[0].(*ast.IfStmt); !ok || test.Init != nil || !l.handles(test, result) {
			break
		}
		o.handling, o.rest = append(o.handling, o.rest[0]), o.rest[1:]
	}
	return nil
}

// passesOn reports whether a call only hands on an error that it is given, or adds it to a list.
func (l *loop) passesOn(call *ast.CallExpr, err ast.Expr) bool {
	callee := l.Callee(call)
	return slices.Contains(call.Args, err) && (kube.ErrorUseOf(callee) == kube.Wraps || callee == types.Universe.Lookup("append"))
}

// handles reports whether a test is one of the write's error, and notes what it leads to.
func (l *loop) handles(test *ast.IfStmt, result ast.Expr) bool {
	o := &l.outcome
	var otherwise []ast.Stmt
	if test.Else != nil {
		otherwise = []ast.Stmt{test.Else}
	}
	switch {
	case l.isError(l.NilTest(test.Cond, token.EQL), result) && test.Else == nil && !l.Leaves(test.Body.List):
		o.check, o.onSuccess = test, test.Body.List
	case l.testsFailure(test.Cond, result):
		o.check, o.onFailure, o.onSuccess = test, append(o.onFailure, test.Body.List...), otherwise
	case l.impliesFailure(test.Cond, result) && test.Else == nil:
		o.onFailure = append(o.onFailure, test.Body.List...)
	default:
		return false
	}
	return true
}

// isError reports whether expr is the write's error, perhaps wrapped or with NotFound ignored.
func (l *loop) isError(expr, result ast.Expr) bool {
	if call, ok := expr.(*ast.CallExpr); ok && expr != result {
		return kube.ErrorUseOf(l.Callee(call)) == kube.Wraps && len(call.Args) == 1 && l.isError(call.Args[0], result)
	}
	return expr == result || l.outcome.err != nil && l.Var(expr) == l.outcome.err
}

// impliesFailure reports whether cond is false when the error is nil.
func (l *loop) impliesFailure(cond, result ast.Expr) bool {
	switch cond := ast.Unparen(cond).(type) {
	case *ast.CallExpr:
		return kube.ErrorUseOf(l.Callee(cond)) == kube.TestsOther && l.isError(cond.Args[0], result)
	case *ast.BinaryExpr:
		if cond.Op == token.LAND {
			return l.impliesFailure(cond.X, result)
		}
	}
	return l.isError(l.NilTest(cond, token.NEQ), result)
}

// testsFailure reports whether cond is true for every error, or for all but NotFound, which means a skip anyway.
func (l *loop) testsFailure(cond, result ast.Expr) bool {
	if both, ok := cond.(*ast.BinaryExpr); ok && both.Op == token.LAND {
		not, ok := both.Y.(*ast.UnaryExpr)
		return ok && kube.Name(l.Callee(not.X)) == kube.ErrorsPath+".IsNotFound" && l.impliesFailure(not.X, result) && l.testsFailure(both.X, result)
	}
	return l.isError(l.NilTest(cond, token.NEQ), result)
}

// written returns the code that is only for an item that was written.
func (l *loop) written() []ast.Stmt {
	o := &l.outcome
	if len(o.rest) > 0 && l.Continues(o.rest[0], l.stmt) {
		return o.onSuccess
	}
	return slices.Concat(o.onSuccess, o.rest)
}

// afterWrite returns the code of the loop's body that can run after the write, with the write's own statement.
func (l *loop) afterWrite() []ast.Node {
	after := slices.Concat(l.outcome.handling, l.outcome.rest)
	for _, s := range l.steps {
		if s.opens != nil {
			after = append(after, l.Following(s.stmt)...)
		}
	}
	return edit.Nodes(after)
}

// checkSkips requires that the loop has nothing to do for an item that the retry finds it need not write.
func (l *loop) checkSkips() error {
	for _, s := range l.steps {
		var others []ast.Stmt
		if s.opens != nil {
			others = l.Following(s.stmt)
		}
		if s.inside {
			others = slices.Concat(s.otherwise(), others)
		}
		for _, stmt := range others {
			if !l.OnlyLogs(stmt) && !l.Continues(stmt, l.stmt) {
				return l.Refuse(stmt, "is work for an item that is not written, which the retry cannot do")
			}
		}
		if !s.inside {
			continue
		}
		for _, exit := range l.Exits(s.all()...) {
			if !l.Continues(exit, l.stmt) {
				return l.Refuse(exit, "cannot run in the retry")
			}
		}
	}
	if l.written() == nil {
		return nil
	} else if l.outcome.check == nil {
		return errors.New("the loop goes on after the write with no plain test of its error")
	}
	return l.Skip(l.stmt, l.outcome.onFailure, l.written())
}
