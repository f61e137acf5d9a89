package finalizerorder

import (
	"errors"
	"go/ast"
	"slices"

	"honnef.co/go/tools/go/ir"

	syntax "github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// testFirst moves the deletion branch above a lookup, or above an addition and the write that stores it.
func testFirst(f *program.Func, early, test ir.Instruction, write *object.Event) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		stmt, list := w.Statement(program.SiteSyntax(test))
		branch, ok := stmt.(*ast.IfStmt)
		first := slices.IndexFunc(list, func(s ast.Stmt) bool { return syntax.Within(program.SiteSyntax(early), s) })
		if !ok || first < 0 || first >= slices.Index(list, stmt) || !isForDeletion(f, branch) {
			return "", errors.New("no plain branch for deletion follows in the same block")
		}
		skipped := list[first:slices.Index(list, stmt)]
		// The statements that follow may end the run for reasons of their own, such as a pause.
		last := 0
		if write != nil {
			last = slices.IndexFunc(skipped, func(s ast.Stmt) bool { return syntax.Within(program.SiteSyntax(write.Instr), s) })
		} else if checked, ok := w.CheckedCall(f.CallOf(early).Syntax()); ok {
			last = slices.Index(skipped, ast.Stmt(checked.Check))
		}
		if last < 0 || write != nil && !write.Direct() {
			return "", errors.New("the write is in a helper or in another block")
		}
		var mended []effect.Location
		var sent ast.Node
		if write != nil {
			c := f.CallOf(write.Instr)
			obj, err := w.Object(c.ArgSyntax(c.API.Object))
			if err != nil {
				return "", err
			}
			mended, sent = append(mended, obj), c.Syntax()
			if slices.ContainsFunc(object.Events(f, write.Object), func(e *object.Event) bool {
				return e.Kind == object.Change && e.Instr != early && skipped[0].Pos() <= e.Instr.Pos() && e.Instr.Pos() < branch.Pos()
			}) {
				return "", errors.New("the write stores more than the finalizer")
			}
		}
		return "Test for deletion first", w.Hoist(rewrite.Hoist{Branch: branch, Above: skipped, Faulty: last + 1, Write: sent, Mended: mended})
	}
}

// isForDeletion reports whether the whole condition of a branch is that an object is being deleted.
func isForDeletion(f *program.Func, branch *ast.IfStmt) bool {
	if both, ok := ast.Unparen(branch.Cond).(*ast.BinaryExpr); ok && both.Op.Precedence() <= 2 { // && and ||
		return false
	}
	for _, block := range f.IR.Blocks {
		cond, holds := paths.ConditionOf(block)
		if cond == nil || !syntax.Within(program.SiteSyntax(block.Control()), branch.Body) && !syntax.Within(program.SiteSyntax(block.Instrs[0]), branch.Body) {
			continue
		}
		if state := object.DeletionIf(f, cond); state != 0 && branch.Cond.Pos() <= cond.Pos() && cond.Pos() < branch.Cond.End() {
			return holds == (state == object.Terminating)
		}
	}
	return false
}
