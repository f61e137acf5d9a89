package paths

import (
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// A Walk plays a function through under an assumption, such as "this call fails" or "the object is being deleted".
type Walk struct {
	// Decides, if not nil, returns what the assumption says about the value of an instruction or the condition of a branch.
	Decides func(ir.Value) Zeroness
	// Takes, if not nil, reports whether the assumption allows the i'th edge out of a block.
	Takes func(from *ir.BasicBlock, i int) bool
	// Visit reports whether a path goes on past an instruction. It may hear of one several times.
	Visit func(ir.Instruction, Facts) bool
}

// FromEntry follows all paths of f.
func (w Walk) FromEntry(f *program.Func) { w.run(f, State[struct{}]{At: f.IR.Blocks[0].Instrs[0]}) }

// After follows the paths that start with the given facts when instr, which does not end its block, has run.
func (w Walk) After(f *program.Func, instr ir.Instruction, facts Facts) {
	w.run(f, State[struct{}]{At: instr.Block().Instrs[indexOf(instr)+1], Facts: facts})
}

func indexOf(instr ir.Instruction) int { return int(instr.ID() - instr.Block().Instrs[0].ID()) }

func (w Walk) run(f *program.Func, start State[struct{}]) {
	search := NewSearch[struct{}](f)
	search.Add(start)
	for state := range search.States() {
		block := state.At.Block()
		facts, goesOn := w.through(f, block.Instrs[indexOf(state.At):], state.Facts)
		for i := 0; goesOn && i < len(block.Succs); i++ {
			if next, possible := Across(f, block, i, facts); possible && (w.Takes == nil || w.Takes(block, i)) {
				search.Add(State[struct{}]{At: block.Succs[i].Instrs[0], Facts: next})
			}
		}
	}
}

func (w Walk) through(f *program.Func, instrs []ir.Instruction, facts Facts) (_ Facts, goesOn bool) {
	for _, instr := range instrs {
		if !f.Spend(1) || !w.Visit(instr, facts) {
			return nil, false
		}
		facts = After(f, instr, facts)
		v, _ := instr.(ir.Value)
		if test, ok := instr.(*ir.BinOp); ok {
			facts = facts.With(test, ZeronessOf(f, test, facts)) // a flag outlives the facts about what it was computed from
		} else if branch, ok := instr.(*ir.If); ok {
			v, _ = WithoutNot(branch.Cond, true)
		}
		if _, isIterator := v.(*ir.Range); v != nil && !isIterator && w.Decides != nil { // go/types knows no iterator's type
			if is := w.Decides(v); is != Unknown {
				facts = facts.With(v, is)
			}
		}
	}
	return facts, true
}
