package memory

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// IsKept reports whether f's group leaves a reference to a place, or to something that holds it, anywhere but in a plain variable.
// Code that is not handed the place may then get at it.
func IsKept(f *program.Func, place Location) bool {
	type references map[Root][]Location
	kept := program.Memo[references](&f.Top().Memos)
	if *kept == nil {
		*kept = references{}
		for _, member := range f.Group() {
			for instr := range member.Instructions() {
				for _, r := range keptBy(member, instr) {
					(*kept)[r.Root] = append((*kept)[r.Root], r)
				}
			}
		}
	}
	return f.Spend(len((*kept)[place.Root])) && slices.ContainsFunc((*kept)[place.Root], place.Within)
}

func keptBy(f *program.Func, instr ir.Instruction) (kept []Location) {
	var values []ir.Value
	switch instr := instr.(type) {
	case *ir.Store:
		if _, isVariable := instr.Addr.(*ir.Alloc); !isVariable {
			values = []ir.Value{instr.Val}
		}
	case *ir.MapUpdate:
		values = []ir.Value{instr.Key, instr.Value}
	case *ir.Send:
		values = []ir.Value{instr.X}
	case *ir.CompositeValue:
		values = instr.Values
	case *ir.Go:
		values = f.CallOf(instr).Operands()
	case *ir.Call:
		if c := f.CallOf(instr); c.CalleeSummary() != nil {
			for _, transfer := range EffectsIn(c.CalleeSummary()).Transfers {
				if transfer.Read == nil && transfer.Sharing == Same && transfer.From.Kind == InParam {
					kept = append(kept, Locate(c, transfer.From)...)
				}
			}
		}
	}
	for _, v := range values {
		if program.IsReference(v.Type()) && !program.IsBasic(program.Unwrap(v).Type()) {
			kept = append(kept, Locations(f, v)...)
		}
	}
	return kept
}
