package paths

import (
	"iter"
	"slices"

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
	known := program.Once(&f.Memos, func(known *map[*ir.BasicBlock]T) { *known = map[*ir.BasicBlock]T{} })
	value, ok := (*known)[block]
	if !ok && block.Idom() != nil {
		value = step(block, Inherited(f, block.Idom(), step))
		(*known)[block] = value
	}
	return value
}

// DeadBlocks says for each block of f whether constant conditions keep control from it.
func DeadBlocks(f *program.Func) []bool {
	taken := func(block *ir.BasicBlock) []*ir.BasicBlock {
		if branch, ok := block.Control().(*ir.If); ok {
			if cond, ok := branch.Cond.(*ir.Const); ok && IsZero(cond) {
				return block.Succs[1:]
			} else if ok {
				return block.Succs[:1]
			}
		}
		return block.Succs
	}
	mayHaveAny := slices.ContainsFunc(f.IR.Blocks, func(block *ir.BasicBlock) bool { return len(taken(block)) < len(block.Succs) })
	dead := slices.Repeat([]bool{mayHaveAny}, len(f.IR.Blocks))
	if mayHaveAny {
		search := NewSearch[struct{}](f)
		search.Enter(f.IR.Blocks[0])
		for state := range search.States() {
			dead[state.At.Block().Index] = false
			search.Enter(taken(state.At.Block())...)
		}
	}
	return dead
}
