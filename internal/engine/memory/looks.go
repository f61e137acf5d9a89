package memory

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// A Look is a load of some memory, or a call that is given it.
type Look struct {
	Instr    ir.Instruction
	Location Location
	Call     *program.Call // nil for a load
	Arg      int           // among the call's Args, or -1 for one of several values for a final ... parameter
}

// Looks returns the instructions of f that may look at a place, a part of it or something that holds it.
func Looks(f *program.Func, place Location) (looks []Look) {
	type byRoot map[Root][]Look
	all := program.Memo[byRoot](&f.Memos)
	if *all == nil {
		*all = byRoot{}
		for instr := range f.Instructions() {
			add := func(v ir.Value, arg int) {
				for _, r := range Locations(f, v) {
					(*all)[r.Root] = append((*all)[r.Root], Look{instr, r, f.CallOf(instr), arg})
				}
			}
			if load, ok := instr.(*ir.Load); ok {
				add(load.X, -1)
			} else if c := f.CallOf(instr); c != nil {
				for _, v := range c.Operands() {
					add(v, slices.Index(c.Args, v))
				}
			}
		}
	}
	f.Spend(len((*all)[place.Root]))
	for _, look := range (*all)[place.Root] {
		if look.Location.Path.Overlaps(place.Path) {
			looks = append(looks, look)
		}
	}
	return looks
}
