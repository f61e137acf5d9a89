package patchbase

import (
	"cmp"
	"errors"
	"go/ast"
	"go/token"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// fix gives the patch a base that is a copy from before the changes:
//
//	w.Spec.Size = 3                      base := w.DeepCopy()
//	base := w.DeepCopy()            =>   w.Spec.Size = 3
//
// snapshot is the late copy, or nil if the base is the object itself.
func fix(f *program.Func, write, snapshot *object.Event) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		c := f.CallOf(write.Instr)
		if !write.Direct() || write.Patch.Helper || snapshot != nil && !snapshot.Direct() {
			return "", errors.New("a helper makes the base or sends the patch")
		}
		diff, changes := object.DiffCall(f, c.Args[c.API.Object+1]), pending(f, write)
		switch patch := w.Var(c.ArgSyntax(c.API.Object + 1)); {
		case diff == nil || diff.In != f || diff.Syntax() == nil || patch != nil && len(w.Uses(patch)) > 1:
			return "", errors.New("the patch is made elsewhere, or is used more than once")
		case len(changes) == 0 || snapshot != nil && snapshot.Object != write.Object:
			return "", errors.New("the changes are not made in this function, to the patched object")
		case slices.ContainsFunc(changes, func(e *object.Event) bool { return !isSafeToSend(e, write) }):
			return "", errors.New("a patch that worked would replace a shared list with no lock, or go to the wrong subresource")
		}
		first := slices.MinFunc(changes, func(a, b *object.Event) int { return cmp.Compare(a.Instr.Pos(), b.Instr.Pos()) })
		r := rebase{w, c.Syntax(), c.ArgSyntax(c.API.Object), diff.Syntax(), first.Instr.Pos()}
		return "Copy the base before the changes", r.apply()
	}
}

func isSafeToSend(change, write *object.Event) bool {
	return change.Field.In(kube.Status) == write.API.Status && (write.Patch.Locked || change.SharedList() == nil)
}

type rebase struct {
	*rewrite.Rewriter
	write   *ast.CallExpr
	object  ast.Expr
	diff    *ast.CallExpr // the call to MergeFrom
	changed token.Pos     // of the first change
}

func (r rebase) apply() error {
	base := r.diff.Args[0]
	// The statement that makes the base, and the expression in it, if nothing else needs them.
	var own ast.Stmt
	made := base
	if v := r.Var(base); v != nil && v != r.Var(r.object) && len(r.Uses(v)) == 1 && edit.Operand(base) == base {
		if value, stmt := r.Definition(v); value != nil {
			own, made = stmt, value
		}
	} else if v := r.Var(r.write.Args[2]); v != nil {
		_, own = r.Definition(v)
	}
	if made.End() < r.changed {
		if copying, err := r.Snapshot(r.object, made.Pos(), r.write); err == nil {
			return r.Replace(made, edit.Replacing(made, copying))
		}
	}
	first := r.firstChange()
	if first == nil {
		return errors.New("the first change is not in a block that leads to the patch")
	}
	copying, err := r.Snapshot(r.object, first.Pos(), r.write)
	if err != nil {
		return err
	}
	if assign, ok := own.(*ast.AssignStmt); ok && first.Pos() < own.Pos() && r.Parent(own) == r.Parent(first) && r.Lookup(r.Text(assign.Lhs[0]), first.Pos()) == nil {
		// It is meant to cross the changes, and Snapshot has seen to the rest.
		text, err := r.Move([]ast.Stmt{own}, first.Pos(), r.Effects(), edit.Replacing(made, copying))
		r.Insert(rewrite.Before(first), text)
		return err
	}
	name := r.FreshName(first.Pos(), "base", "original")
	r.Insert(rewrite.Before(first), name+" := "+copying)
	if made != base {
		err = r.Discard(own)
	}
	return cmp.Or(err, r.Replace(base, edit.Replacing(base, name)))
}

// firstChange returns the statement that holds the first change, in the innermost block that also holds the call to MergeFrom.
func (r rebase) firstChange() ast.Stmt {
	for stmt, list := r.Statement(r.diff); stmt != nil; stmt, list = r.Statement(r.Parent(stmt)) {
		before := list[:slices.Index(list, stmt)]
		if i := slices.IndexFunc(before, func(s ast.Stmt) bool { return s.Pos() <= r.changed && r.changed < s.End() }); i >= 0 {
			return before[i]
		}
	}
	return nil
}
