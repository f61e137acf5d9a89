package controller

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// RunsOnEveryPass reports whether every run of f comes to an instruction once its object has settled: no call fails, the object
// is live and has its finalizer, and its spec is as the instruction needs it. isFalse, which may be nil, picks more conditions that fail.
func RunsOnEveryPass(f *program.Func, target ir.Instruction, isFalse func(cond ir.Value) bool) bool {
	arrives, leaves := false, false
	paths.Walk{
		Decides: func(v ir.Value) paths.Zeroness {
			if isFalse != nil && isFalse(v) {
				return paths.Zero
			}
			return whenSettled(f, v)
		},
		Takes: func(from *ir.BasicBlock, i int) bool {
			leadsThere := func(block *ir.BasicBlock) bool {
				return block == target.Block() || paths.Reaches(block.Instrs[0], target)
			}
			branch, ok := from.Control().(*ir.If)
			return !ok || leadsThere(from.Succs[i]) || !IsUsersChoice(f, branch.Cond) || !leadsThere(from.Succs[1-i])
		},
		Visit: func(instr ir.Instruction, facts paths.Facts) bool {
			if ret, ok := instr.(*ir.Return); ok {
				i := program.ErrorIndex(f.IR.Signature)
				leaves = leaves || i < 0 || paths.ZeronessOf(f, ret.Results[i], facts) != paths.NonZero
			}
			arrives = arrives || instr == target
			return instr != target && !leaves
		},
	}.FromEntry(f)
	return arrives && !leaves
}

func whenSettled(f *program.Func, v ir.Value) paths.Zeroness {
	c := f.CallOf(v)
	_, isResult := v.(*ir.Extract)
	switch {
	case kube.IsError(v.Type()) && (isResult || c != nil && kube.ErrorUseOf(c.Callee) == 0 && !kube.MakesError(c.Callee) || c != nil && kube.DropsNotFound(c.Callee)):
		return paths.Zero
	case !program.IsBasic(v.Type()):
	case c != nil && (kube.TestsFinalizer(c.Callee) || searchesFinalizers(c)):
		return paths.NonZero
	case c != nil && kube.AddsFinalizer(c.Callee):
		return paths.Zero
	case object.DeletionIf(f, v) != 0:
		return paths.ZeronessIf(object.DeletionIf(f, v) == object.Live)
	}
	return paths.Unknown
}

// IsUsersChoice reports whether a condition depends on nothing but constants and the specs and annotations of objects.
func IsUsersChoice(f *program.Func, v ir.Value) bool {
	switch v := v.(type) {
	case *ir.Const:
		return true
	case *ir.UnOp:
		return IsUsersChoice(f, v.X)
	case *ir.BinOp:
		return IsUsersChoice(f, v.X) && IsUsersChoice(f, v.Y)
	}
	locs := memory.Locations(f, v)
	return len(locs) > 0 && !slices.ContainsFunc(locs, func(r memory.Location) bool {
		_, field, _ := r.Split()
		return !field.In(kube.Spec, kube.Annotations)
	})
}

// searchesFinalizers reports whether c is shaped like slices.Contains, and is given a list of finalizers.
func searchesFinalizers(c *program.Call) bool {
	return len(c.Args) == 2 && c.Args[0] != nil && types.Identical(c.Instr.Value().Type(), types.Typ[types.Bool]) &&
		slices.ContainsFunc(memory.Locations(c.In, c.Args[0]), func(r memory.Location) bool { _, field, _ := r.Split(); return field.In(kube.Finalizers) })
}
