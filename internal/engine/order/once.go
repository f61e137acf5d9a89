package order

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// latches are the stores of a function that keep its next run from coming the same way.
type latches struct {
	stamps  []stamp
	turning []memory.Location // the entries of lists in the status that change only together with their state
}

// A stamp sets a constant label or annotation.
type stamp struct {
	*ir.MapUpdate
	at ir.Instruction // itself, or the call of the helper that holds it
}

func isStamp(f *program.Func, instr ir.Instruction) bool {
	update, ok := instr.(*ir.MapUpdate)
	return ok && isConstant(update.Key) && isConstant(update.Value) && isField(f, update.Map, kube.Metadata)
}

func latchesIn(f *program.Func, code []ir.Instruction) (l latches) {
	for _, instr := range code {
		switch instr := instr.(type) {
		case *ir.MapUpdate:
			if isStamp(f, instr) {
				l.stamps = append(l.stamps, stamp{instr, instr})
			}
		case *ir.Call:
			if c := f.CallOf(instr); c != nil && c.Body != nil {
				for inner := range c.Body.Instructions() {
					if !f.Spend(1) || inner.Block().Index > 0 { // only the first block always runs
						break
					} else if isStamp(c.Body, inner) {
						l.stamps = append(l.stamps, stamp{inner.(*ir.MapUpdate), instr})
					}
				}
			}
		case *ir.Store:
			if isTransition(f, instr) && f.Spend(len(code)) {
				l.turning = append(l.turning, turnedBy(f, instr, code)...)
			}
		}
	}
	return l
}

// turnedBy returns the entries whose state a transition sets, unless the code also sets a field of them elsewhere.
func turnedBy(f *program.Func, transition *ir.Store, code []ir.Instruction) (all []memory.Location) {
	for _, state := range memory.Locations(f, transition.Addr) {
		list, _, isEntry := strings.Cut(string(plain(state.Path)), string(memory.Entry))
		entries := memory.Location{Root: state.Root, Path: memory.Path(list) + memory.Entry}
		if isEntry && !slices.ContainsFunc(code, func(instr ir.Instruction) bool {
			other, ok := instr.(*ir.Store)
			return ok && other.Block() != transition.Block() &&
				slices.ContainsFunc(memory.Locations(f, other.Addr), func(loc memory.Location) bool { return isPartOf(loc, entries) })
		}) {
			all = append(all, entries)
		}
	}
	return all
}

func isPartOf(field, entries memory.Location) bool {
	return field.Root == entries.Root && plain(field.Path).Within(entries.Path)
}

// isTransition reports whether a store gives a field of the status a value of an enumeration that it has just been seen not to have.
func isTransition(f *program.Func, store *ir.Store) bool {
	cond, holds := paths.WithoutNot(paths.ConditionOf(store.Block()))
	test, ok := cond.(*ir.BinOp)
	if _, isNamed := types.Unalias(store.Val.Type()).(*types.Named); !ok || !isNamed || !program.IsBasic(store.Val.Type()) {
		return false
	}
	isOld := func(v ir.Value) bool {
		load, ok := v.(*ir.Load)
		return ok && slices.Equal(memory.Locations(f, load.X), memory.Locations(f, store.Addr))
	}
	return (test.Op == token.NEQ && holds || test.Op == token.EQL && !holds) && isField(f, store.Addr, kube.Status) &&
		(test.Y == store.Val && isOld(test.X) || test.X == store.Val && isOld(test.Y))
}

// onTransition reports whether a field is filled only when the entry that holds it changes its state, or is added to its list.
func (l latches) onTransition(field memory.Location) bool {
	return slices.ContainsFunc(l.turning, func(entries memory.Location) bool { return isPartOf(field, entries) })
}

// isStamped reports whether a write comes after a stamp, and runs only for an object without that.
func (l latches) isStamped(f *program.Func, write ir.Instruction) bool {
	return slices.ContainsFunc(l.stamps, func(stamp stamp) bool {
		if !f.Spend(1) || !paths.Precedes(f, stamp.at, write) {
			return false
		}
		for cond, holds := range paths.Conditions(write) {
			if f.Spend(1) && lacks(cond, holds, stamp) {
				return true
			} else if c := f.CallOf(cond); c != nil && c.Body != nil {
				for ret := range c.Body.Returns() {
					if lacks(ret.Results[0], holds, stamp) {
						return true
					}
				}
			}
		}
		return false
	})
}

// lacks reports whether the outcome of a condition says that the key of a stamp does not have its value.
func lacks(cond ir.Value, holds bool, stamp stamp) bool {
	spell := func(v ir.Value) string {
		if constant, ok := v.(*ir.Const); ok {
			return paths.Spell(constant)
		}
		return ""
	}
	tested, constant, equal := paths.AsEquation(cond, holds)
	lookup, ok := tested.(*ir.MapLookup)
	return ok && spell(lookup.Index) == spell(stamp.Key) && equal != (constant == spell(stamp.Value))
}
