package finalizerorder

import (
	"go/ast"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// checkCleanUp finds a removal that is stored whether or not a step of the clean-up has worked.
func (k *checker) checkCleanUp(f *program.Func, removal *object.Event) {
	if !isTerminatingAt(f, removal) || paths.InCycle(removal.Instr.Block()) {
		return
	}
	for _, c := range f.Calls() {
		_, runsNow := c.Instr.(*ir.Call)
		if !runsNow || program.ErrorIndex(c.Signature()) < 0 || !k.cleans(c) || k.editsAt(f, c.Instr) != nil || !mayFail(c) || deletesOwn(c, removal.Object) ||
			object.DeletionAt(f, c.Instr, removal.Object) != object.Terminating {
			continue
		}
		level, message := k.gradeFailure(c, removal)
		if message == "" {
			continue
		}
		var trace object.Evidence
		if paths.Reaches(c.Instr, removal.Instr) {
			trace.AddAt(f, c.Instr, "this clean-up can fail")
		}
		trace.AddEvent(removal, "the finalizer is removed here")
		trace.AddAt(f, c.Instr, "this clean-up can fail")
		k.report(f, removal.Here(), level, trace, rewrite.None("only the author knows which failures may hold up the deletion"), message, f.Package.PosOf(c.Instr.Pos()))
		return
	}
}

// gradeFailure returns no message if the finalizer stays after a failure of c, or the code shows that it is meant to go.
func (k *checker) gradeFailure(c *program.Call, removal *object.Event) (finding.Level, string) {
	f, err := c.In, errflow.ErrorOf(c)
	passage, returns := errflow.PassageOf(c), errflow.ReturnsOf(c)
	switch {
	case len(returns) > 0 && k.isTooLate(c, removal, returns):
		return finding.Error, "the failure of the clean-up at %s is returned, but never retried, because the finalizer is removed all the same and the object is gone; remove it only after the clean-up has worked"
	case passage.Uses != 0 || passage.Fatal || !removal.MayFollow(c.Instr) || !isStored(f, removal, nil):
	case err == nil && c.Signature().Results().Len() > 1 && c.Result(0) != nil, err != nil && program.IsUsedBy[*ir.BlankStore](err), !goesOnAfterFailure(c, removal):
	case err == nil || len(*err.Referrers()) == 0:
		return finding.Error, "the finalizer is removed although the clean-up at %s may have failed, whose error is never looked at, so what it should undo is left behind for good; return that error first"
	case !isExplained(c):
		return finding.Strict, "the finalizer is removed although the clean-up at %s has failed, so what it should undo is left behind for good; unless that is accepted, return the error first"
	}
	return 0, ""
}

// isTooLate reports whether a failure of c is only ever returned after the removal, with no other finalizer to hold the object.
func (k *checker) isTooLate(c *program.Call, removal *object.Event, returns []*ir.Return) bool {
	f := c.In
	if slices.ContainsFunc(k.editing(f, removal.Object, adds, removes), func(other *object.Event) bool { return other != removal && other.MayFollow(removal.Instr) }) ||
		slices.ContainsFunc(returns, func(ret *ir.Return) bool { return !paths.Dominates(removal.Instr, ret) }) || !isSure(f, removal) {
		return false
	}
	late := false
	errflow.IfFails(c, false, func(instr ir.Instruction, _ paths.Facts) bool {
		ret, ok := instr.(*ir.Return)
		late = late || ok && slices.Contains(returns, ret) && isStored(f, removal, ret)
		return !late
	})
	return late
}

// isSure reports whether the instruction of a removal always makes it. A helper that answers more than an error may have put it off.
func isSure(f *program.Func, removal *object.Event) bool {
	c := f.CallOf(removal.Instr)
	return removal.Direct() || c.Signature().Results().Len() == 0 || c.Signature().Results().Len() == 1 && program.ErrorIndex(c.Signature()) == 0
}

// isStored reports whether a removal is written: before the given return, if there is one, or by a deferred call here or in a caller.
func isStored(f *program.Func, removal *object.Event, before *ir.Return) bool {
	return slices.ContainsFunc(storesOf(f, removal), func(write *object.Event) bool {
		return before == nil || write.Deferred() && ignoresErrors(write) || !write.Deferred() && paths.Dominates(write.Instr, before)
	}) || isStoredByCallers(f, removal.Object, before != nil, new(program.Set[*program.Func]))
}

func isStoredByCallers(f *program.Func, obj memory.Location, onError bool, seen *program.Set[*program.Func]) bool {
	slot, isParam := memory.AsParameter(f, obj)
	return isParam && seen.Add(f) && slices.ContainsFunc(f.Callers(), func(c *program.Call) bool {
		return slices.ContainsFunc(memory.Locate(c, slot), func(outer memory.Location) bool {
			return len(object.Select(c.In, outer, func(e *object.Event) bool {
				return storesFinalizers(e) && (e.Deferred() && ignoresErrors(e) && paths.Dominates(e.Instr, c.Instr) || !onError && e.Instr != c.Instr && e.MayFollow(c.Instr))
			})) > 0 || isStoredByCallers(c.In, outer, onError, seen)
		})
	})
}

// ignoresErrors reports whether a deferred write happens whatever error the function returns.
func ignoresErrors(write *object.Event) bool {
	for cond := range paths.Conditions(write.Site) {
		if x, _ := paths.NilTest(cond); x != nil && kube.IsError(x.Type()) {
			return false
		}
	}
	return true
}

// goesOnAfterFailure reports whether a failure of c leads to the removal, and never to a return of its own, as it does with a force flag or a deadline.
func goesOnAfterFailure(c *program.Call, removal *object.Event) bool {
	err := errflow.ErrorOf(c)
	arrives, stops := false, false
	errflow.IfFails(c, false, func(instr ir.Instruction, _ paths.Facts) bool {
		_, isReturn := instr.(*ir.Return)
		arrives, stops = arrives || instr == removal.Instr, stops || isReturn && err != nil && isUnderTestOf(c, instr)
		return instr != removal.Instr
	})
	return arrives && !stops && !isUnderTestOf(c, removal.Instr)
}

// isUnderTestOf reports whether instr runs only for some errors of c, or for none.
func isUnderTestOf(c *program.Call, instr ir.Instruction) bool {
	for cond := range paths.Conditions(instr) {
		x, _ := paths.NilTest(cond)
		if test, ok := cond.(ir.Instruction); errflow.Is(x, c) || ok && errflow.Examines(test, c) || c.In.CallOf(x) != nil && errflow.Examines(c.In.CallOf(x).Instr, c) {
			return true
		}
	}
	return false
}

// isExplained reports whether a branch that tests the error of c holds a comment. Its author has then thought about going on.
func isExplained(c *program.Call) bool {
	pkg := c.In.Package
	file := pkg.Files[slices.IndexFunc(pkg.Files, func(file *ast.File) bool { return file.FileStart <= c.Instr.Pos() && c.Instr.Pos() < file.FileEnd })]
	for node := range ast.Preorder(c.In.Syntax()) {
		if branch, ok := node.(*ast.IfStmt); ok && branch.Body.Pos() > c.Instr.Pos() {
			return slices.ContainsFunc(file.Comments, func(comment *ast.CommentGroup) bool {
				return branch.Pos() < comment.Pos() && comment.Pos() < branch.End()
			})
		}
	}
	return false
}

func mayFail(c *program.Call) bool {
	return c.Body == nil || slices.ContainsFunc(slices.Collect(c.Body.Returns()), func(ret *ir.Return) bool {
		return !program.IsNil(errflow.Results(ret)[len(ret.Results)-1])
	})
}

func deletesOwn(c *program.Call, obj memory.Location) bool {
	return c.API.Verb == kube.Delete && slices.Contains(memory.Locations(c.In, c.Args[c.API.Object]), obj)
}
