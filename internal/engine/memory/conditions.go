package memory

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// EmptyAt returns the locations that the branches to instr have found to be empty.
func EmptyAt(f *program.Func, instr ir.Instruction) []Location {
	return paths.Inherited(f, instr.Block(), func(block *ir.BasicBlock, empty []Location) []Location {
		cond, holds := paths.ConditionOf(block)
		x, ifNonZero := paths.ZeroTest(cond)
		if x == nil || holds == ifNonZero || kube.IsError(x.Type()) || !f.Spend(len(empty)) {
			return empty
		}
		if c := f.CallOf(x); c != nil && c.Builtin == "len" {
			x = c.Args[0]
		}
		return append(slices.Clip(empty), locationsRead(f, x)...)
	})
}

// locationsRead returns the locations that v is loaded from, or that a getter takes it from.
func locationsRead(f *program.Func, v ir.Value) []Location {
	if load, ok := v.(*ir.Load); ok {
		return Locations(f, load.X)
	} else if c := f.CallOf(v); c != nil && c.Effect.Field != "" && (c.Effect.Action == kube.Returns || c.Effect.Action == kube.Reads) {
		return Extend(Locations(f, c.Args[0]), FieldPath(c.Effect.Field))
	}
	return nil
}

// IsEmptyAt reports whether instr runs only if a field of the object is empty.
func IsEmptyAt(f *program.Func, instr ir.Instruction, object Location, field Path) bool {
	return slices.Contains(EmptyAt(f, instr), object.Plus(field))
}

// IsDefault reports whether instr sets one of the locations only when that is empty.
func IsDefault(f *program.Func, instr ir.Instruction, locs []Location) bool {
	return slices.ContainsFunc(EmptyAt(f, instr), func(empty Location) bool { return slices.Contains(locs, empty) })
}

// isNewAt reports whether instr runs only if the object around a location has never been stored.
func isNewAt(f *program.Func, instr ir.Instruction, loc Location) bool {
	for _, empty := range EmptyAt(f, instr) {
		if object, field, _ := empty.Split(); field.In(kube.UID, kube.ResourceVersion) && loc.Within(object) {
			return true
		}
	}
	return false
}

// AreExclusive reports whether two instructions of f stand under tests of one unchanged value that cannot both hold.
func AreExclusive(f *program.Func, a, b ir.Instruction) bool {
	for cond, holds := range paths.Conditions(a) {
		x, constant, equal := paths.AsEquation(cond, holds)
		for cond, holds := range paths.Conditions(b) {
			y, other, alsoEqual := paths.AsEquation(cond, holds)
			contradict := constant == other && equal != alsoEqual || constant != other && equal && alsoEqual
			if f.Spend(1) && contradict && !paths.InCycle(a.Block()) && isSameValue(f, x, y) {
				return true
			}
		}
	}
	return false
}

// RepeatsGuard reports whether the nearest test that b stands under is one that a stands under too, of one unchanged value.
func RepeatsGuard(f *program.Func, a, b ir.Instruction) bool {
	for cond, holds := range paths.Conditions(b) {
		y, other, alsoEqual := paths.AsEquation(cond, holds)
		for earlier, holds := range paths.Conditions(a) {
			if x, constant, equal := paths.AsEquation(earlier, holds); earlier != cond && constant == other && equal == alsoEqual && isSameValue(f, x, y) {
				return true
			}
		}
		break
	}
	return false
}

// isSameValue reports whether x and y are one value, or are read from one location that f leaves alone.
func isSameValue(f *program.Func, x, y ir.Value) bool {
	if a, b := f.CallOf(x), f.CallOf(y); a != nil && b != nil && a.Builtin == "len" && b.Builtin == "len" {
		x, y = a.Args[0], b.Args[0]
	}
	locs := locationsRead(f, x)
	return x == y || len(locs) == 1 && slices.Equal(locs, locationsRead(f, y)) && !slices.ContainsFunc(Mutations(f), func(m Mutation) bool {
		return slices.ContainsFunc(m.Locations, locs[0].Within) && paths.Reaches(x.(ir.Instruction), m.Instr)
	})
}
