package flow

import (
	"go/constant"
	"go/token"
	"iter"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// guards yields the conditions that decide whether instr runs, nearest first, each with the outcome that leads to it.
func guards(instr ir.Instruction) iter.Seq2[ir.Value, bool] {
	return func(yield func(ir.Value, bool) bool) {
		for block, n := instr.Block(), 0; block != nil && n < maxSummary; block, n = block.Idom(), n+1 {
			if len(block.Preds) != 1 {
				continue
			}
			if branch, ok := block.Preds[0].Control().(*ir.If); ok && !yield(withoutNot(branch.Cond, block.Preds[0].Succs[0] == block)) {
				return
			}
		}
	}
}

func withoutNot(v ir.Value, holds bool) (ir.Value, bool) {
	if not, ok := v.(*ir.UnOp); ok && not.Op == token.NOT {
		return withoutNot(not.X, !holds)
	}
	return v, holds
}

// comparison returns what a condition compares with a constant, and whether the given outcome makes the two equal.
func comparison(cond ir.Value, holds bool) (x ir.Value, with *ir.Const, equal bool) {
	if test, ok := cond.(*ir.BinOp); ok && (test.Op == token.EQL || test.Op == token.NEQ) {
		if c, ok := test.Y.(*ir.Const); ok {
			return test.X, c, holds == (test.Op == token.EQL)
		} else if c, ok := test.X.(*ir.Const); ok {
			return test.Y, c, holds == (test.Op == token.EQL)
		}
	}
	return nil, nil, false
}

// A Guard says that a function does something only if a parameter is, or is not, a certain constant.
// The zero Guard always holds.
type Guard struct {
	Param    int
	Constant string
	Equal    bool
}

// guardOf returns the nearest test of a parameter of f that instr depends on.
func (f *Func) guardOf(instr ir.Instruction) Guard {
	for cond, holds := range guards(instr) {
		guard := Guard{Constant: "true", Equal: holds}
		if x, with, equal := comparison(cond, holds); x != nil {
			cond, guard = x, Guard{Constant: spell(with), Equal: equal}
		}
		if param, ok := cond.(*ir.Parameter); ok && param.Parent() == f.IR {
			guard.Param = slices.Index(f.IR.Params, param)
			return guard
		}
	}
	return Guard{}
}

// rulesOut reports whether the call passes a constant with which the guard fails.
func (c *Call) rulesOut(guard Guard) bool {
	if guard.Constant == "" || guard.Param >= len(c.Args) {
		return false
	}
	arg, ok := c.Args[guard.Param].(*ir.Const)
	return ok && (spell(arg) == guard.Constant) != guard.Equal
}

func spell(c *ir.Const) string {
	if c.Value == nil {
		return "nil"
	}
	return c.Value.ExactString()
}

// emptyAt yields the places that the branches to instr have found to be empty.
func (f *Func) emptyAt(instr ir.Instruction) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		for cond, holds := range guards(instr) {
			x, with, equal := comparison(cond, holds)
			if c := f.CallOf(x); c != nil && c.Builtin == "len" {
				x = c.Args[0]
			}
			if !equal || !isZero(with) {
				continue
			}
			for _, place := range f.placesRead(x) {
				if !yield(place) {
					return
				}
			}
		}
	}
}

// placesRead returns the places that v is loaded from, or that a getter takes it from.
func (f *Func) placesRead(v ir.Value) []Ref {
	if load, ok := v.(*ir.Load); ok {
		return f.Refs(load.X)
	} else if c := f.CallOf(v); c != nil && c.Effect.Field != "" && (c.Effect.Action == kube.Returns || c.Effect.Action == kube.Reads) {
		return plus(f.Refs(c.Args[0]), FieldPath(c.Effect.Field))
	}
	return nil
}

// IsEmptyAt reports whether instr runs only if a field of the object is empty.
func (f *Func) IsEmptyAt(instr ir.Instruction, object Ref, field Path) bool {
	for place := range f.emptyAt(instr) {
		if place == object.Plus(field) {
			return true
		}
	}
	return false
}

// isDefault reports whether instr sets one of the places only when that is empty.
func (f *Func) isDefault(instr ir.Instruction, places []Ref) bool {
	for place := range f.emptyAt(instr) {
		if slices.Contains(places, place) {
			return true
		}
	}
	return false
}

// isNewAt reports whether instr runs only if the object around a place has never been stored.
func (f *Func) isNewAt(instr ir.Instruction, place Ref) bool {
	for empty := range f.emptyAt(instr) {
		if object, field, _ := empty.Split(); field.In(kube.UID, kube.ResourceVersion) && place.Within(object) {
			return true
		}
	}
	return false
}

func isZero(c *ir.Const) bool {
	return c.Value == nil || spell(c) == `""` || c.Value.Kind() == constant.Int && constant.Sign(c.Value) == 0
}

// AreExclusive reports whether two instructions of f stand under tests of one unchanged value that cannot both hold.
func (f *Func) AreExclusive(a, b ir.Instruction) bool {
	for cond, holds := range guards(a) {
		x, constant, equal := asEquation(cond, holds)
		for cond, holds := range guards(b) {
			y, other, alsoEqual := asEquation(cond, holds)
			contradict := constant == other && equal != alsoEqual || constant != other && equal && alsoEqual
			if contradict && !InCycle(a.Block()) && f.isSameValue(x, y) {
				return true
			}
		}
	}
	return false
}

// RepeatsGuard reports whether the nearest test that b stands under is one that a stands under too, of one unchanged value.
func (f *Func) RepeatsGuard(a, b ir.Instruction) bool {
	for cond, holds := range guards(b) {
		y, other, alsoEqual := asEquation(cond, holds)
		for earlier, holds := range guards(a) {
			if x, constant, equal := asEquation(earlier, holds); earlier != cond && constant == other && equal == alsoEqual && f.isSameValue(x, y) {
				return true
			}
		}
		break
	}
	return false
}

// asEquation spells the outcome of a condition as a value that equals, or differs from, a constant.
func asEquation(cond ir.Value, holds bool) (x ir.Value, constant string, equal bool) {
	if x, with, equal := comparison(cond, holds); x != nil {
		return x, spell(with), equal
	}
	if test, ok := cond.(*ir.BinOp); ok && holds && test.Op == token.GTR {
		if with, ok := test.Y.(*ir.Const); ok {
			return test.X, spell(with), false
		}
	}
	return cond, "true", holds
}

// isSameValue reports whether x and y are one value, or are read from one place that f leaves alone.
func (f *Func) isSameValue(x, y ir.Value) bool {
	if a, b := f.CallOf(x), f.CallOf(y); a != nil && b != nil && a.Builtin == "len" && b.Builtin == "len" {
		x, y = a.Args[0], b.Args[0]
	}
	places := f.placesRead(x)
	return x == y || len(places) == 1 && slices.Equal(places, f.placesRead(y)) && !slices.ContainsFunc(f.Mutations(), func(m Mutation) bool {
		return slices.ContainsFunc(m.Places, places[0].Within) && Reaches(x.(ir.Instruction), m.Instr)
	})
}
