package order

import (
	"go/token"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// isGated reports whether a test of the stored state decides whether instr runs.
func isGated(f *program.Func, instr ir.Instruction) bool {
	type gate bool
	f = f.Owner(instr)
	return f.Site.At != nil && isGated(f, f.Site.At) || bool(paths.Inherited(f, instr.Block(), func(block *ir.BasicBlock, above gate) gate {
		return above || gate(slices.ContainsFunc(block.Preds, func(from *ir.BasicBlock) bool {
			return decides(f, from.Control()) && slices.ContainsFunc(from.Succs, func(other *ir.BasicBlock) bool {
				return other != block && (len(block.Preds) == 1 || !paths.Reaches(other.Control(), block.Control()))
			})
		}))
	}))
}

// decides reports whether a branch goes by the phase of an object, by a comparison of two values, or by a flag that may stand for one.
func decides(f *program.Func, control ir.Instruction) bool {
	isPhase := func(v ir.Value) bool {
		if c := f.CallOf(v); c != nil && c.Builtin == "" && program.IsBasic(v.Type()) {
			return slices.ContainsFunc(c.Operands(), func(operand ir.Value) bool { return isField(f, operand, kube.Status) })
		}
		load, ok := v.(*ir.Load)
		return ok && !program.IsBasicOf(v.Type(), types.IsNumeric) && isField(f, load.X, kube.Status)
	}
	switch branch := control.(type) {
	case *ir.ConstantSwitch:
		return isPhase(branch.Tag)
	case *ir.If:
		tested, _, _ := paths.AsEquation(paths.WithoutNot(branch.Cond, true))
		return isPhase(tested) || isComparison(f, branch.Cond)
	}
	return false
}

func isField(f *program.Func, v ir.Value, selector string) bool {
	return slices.ContainsFunc(memory.Locations(f, v), func(loc memory.Location) bool {
		_, field, _ := loc.Split()
		return field.In(selector)
	})
}

// isFirstValue reports whether instr fills a location only if that is empty, or its object is new.
func isFirstValue(f *program.Func, instr ir.Instruction, loc memory.Location) bool {
	f = f.Owner(instr)
	type onCreation bool
	isNew := paths.Inherited(f, instr.Block(), func(block *ir.BasicBlock, above onCreation) onCreation {
		cond, holds := paths.ConditionOf(block)
		c := f.CallOf(cond)
		return above || onCreation(holds && c != nil && kube.IsZeroTime(c.Callee) && isField(f, c.Args[0], kube.Metadata+".CreationTimestamp"))
	})
	return bool(isNew) || slices.ContainsFunc(memory.EmptyAt(f, instr), func(empty memory.Location) bool {
		object, field, _ := empty.Split()
		return loc.Within(empty) && field != "" || field.In(kube.ResourceVersion, kube.UID) && loc.Within(object)
	})
}

func isComparison(f *program.Func, cond ir.Value) bool {
	cond, _ = paths.WithoutNot(cond, true)
	if x, _ := paths.ZeroTest(cond); x != nil && program.IsBasic(x.Type()) {
		cond = x // such as the length of a difference
		if c := f.CallOf(x); c != nil && c.Builtin == "len" {
			cond = c.Args[0]
		}
	}
	switch cond := cond.(type) {
	case *ir.BinOp:
		return (cond.Op == token.EQL || cond.Op == token.NEQ) && !isConstant(cond.X) && !isConstant(cond.Y) && !kube.IsError(cond.X.Type())
	case *ir.Phi:
		return program.IsBasic(cond.Type())
	case *ir.Load:
		_, isField := cond.X.(*ir.FieldAddr)
		return !isField && types.Identical(cond.Type(), types.Typ[types.Bool])
	case *ir.Extract:
		return isComparison(f, cond.Tuple)
	case *ir.Call:
		return len(slices.DeleteFunc(f.CallOf(cond).Operands(), func(v ir.Value) bool {
			_, isCollection := program.Unwrap(v).Type().Underlying().(interface{ Key() types.Type })
			_, isList := program.Unwrap(v).Type().Underlying().(*types.Slice)
			return isConstant(v) || !isCollection && !isList && !kube.IsData(v.Type())
		})) > 1
	}
	return false
}
