package paths

import (
	"iter"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// Conditions yields the conditions that decide whether instr runs, nearest first, each with the outcome that leads to it.
func Conditions(instr ir.Instruction) iter.Seq2[ir.Value, bool] {
	return func(yield func(ir.Value, bool) bool) {
		for block := instr.Block(); block != nil; block = block.Idom() {
			if cond, holds := ConditionOf(block); cond != nil && !yield(cond, holds) {
				return
			}
		}
	}
}

// ConditionOf returns the condition on the only edge into a block, or nil.
func ConditionOf(block *ir.BasicBlock) (cond ir.Value, holds bool) {
	if len(block.Preds) == 1 {
		if branch, ok := block.Preds[0].Control().(*ir.If); ok {
			return WithoutNot(branch.Cond, block.Preds[0].Succs[0] == block)
		}
	}
	return nil, false
}

// Inherited returns what holds in a block, which step works out from what holds in the block that dominates it. Each block is
// worked out once, which keeps a question about every instruction linear. So there must be only one step for each type T.
func Inherited[T any](f *program.Func, block *ir.BasicBlock, step func(block *ir.BasicBlock, above T) T) T {
	known := program.Memo[map[*ir.BasicBlock]T](&f.Memos)
	if *known == nil {
		*known = map[*ir.BasicBlock]T{}
	}
	value, ok := (*known)[block]
	if !ok && block.Idom() != nil {
		value = step(block, Inherited(f, block.Idom(), step))
		(*known)[block] = value
	}
	return value
}
