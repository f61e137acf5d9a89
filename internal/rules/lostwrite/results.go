package lostwrite

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// mayStopAfter reports whether a helper always follows its request with a verdict, on which the caller can stop short of the write.
func (c checker) mayStopAfter(request, write *object.Event) bool {
	helper := c.f.CallOf(request.Instr)
	if request.Site == request.Instr || request.Instr == write.Instr || helper == nil || !mayTurnAwayFrom(helper, write.Instr) {
		return false
	}
	inner := c.f.Owner(request.Site)
	for ret := range inner.Returns() {
		saysSomething := slices.ContainsFunc(ret.Results, func(v ir.Value) bool {
			if kube.IsError(v.Type()) {
				return paths.ZeronessAt(inner, v, ret) == paths.NonZero
			}
			return isVerdict(v.Type()) && !isBlank(v)
		})
		if !saysSomething && paths.Reaches(request.Site, ret) {
			return false
		}
	}
	return true
}

func isBlank(v ir.Value) bool {
	switch v := v.(type) {
	case *ir.Const:
		return paths.IsZero(v)
	case *ir.AggregateConst:
		return !slices.ContainsFunc(v.Values, func(field ir.Value) bool { return !isBlank(field) })
	case *ir.CompositeValue:
		return !slices.ContainsFunc(v.Values, func(field ir.Value) bool { return !isBlank(field) })
	}
	return false
}

// mayTurnAwayFrom reports whether the caller can leave the way to instr on a result of c that paths
// cannot follow: a field of a struct, or one of several constants. Which of the helper's paths go on is then unknown.
func mayTurnAwayFrom(c *program.Call, instr ir.Instruction) bool {
	var derived program.Set[ir.Value]
	for i := range c.Signature().Results().Len() {
		if result := c.Result(i); result != nil && isVerdict(result.Type()) {
			derived.Add(result)
		}
	}
	leaves := func(arm *ir.BasicBlock) bool { return arm != instr.Block() && !arm.Reaches(instr.Block()) }
	for i := 0; i < len(derived.List) && c.In.Spend(1); i++ {
		for _, user := range *derived.List[i].Referrers() {
			if next := user.Block().Succs; user == user.Block().Control() && len(next) > 1 && paths.Reaches(user, instr) && slices.ContainsFunc(next, leaves) {
				return true
			}
			if v := derivedBy(user); v != nil {
				derived.Add(v)
			}
		}
	}
	return false
}

func isVerdict(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Struct:
		return true
	case *types.Basic:
		return t.Info()&(types.IsInteger|types.IsString) != 0
	}
	return false
}

// derivedBy returns the value in which instr keeps, takes apart or tests its operand, or nil.
func derivedBy(instr ir.Instruction) ir.Value {
	switch instr := instr.(type) {
	case *ir.Store:
		if variable, ok := instr.Addr.(*ir.Alloc); ok {
			return variable
		}
	case *ir.Field, *ir.FieldAddr, *ir.Load, *ir.BinOp, *ir.UnOp, *ir.Phi, *ir.ConstantSwitch:
		return instr.(ir.Value)
	case *ir.Call:
		if len(instr.Call.Args) == 1 && types.Identical(instr.Type(), types.Typ[types.Bool]) {
			return instr // such as IsZero
		}
	}
	return nil
}
