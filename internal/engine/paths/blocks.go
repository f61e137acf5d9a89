package paths

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// FlowOrder returns the blocks of fn, each after those that lead to it other than round a loop.
func FlowOrder(fn *ir.Function) (blocks []*ir.BasicBlock) {
	seen := make([]bool, len(fn.Blocks))
	var visit func(*ir.BasicBlock)
	visit = func(block *ir.BasicBlock) {
		if !seen[block.Index] {
			seen[block.Index] = true
			// Backwards, so that the reverse of the result follows the source.
			for _, successor := range slices.Backward(block.Succs) {
				visit(successor)
			}
			blocks = append(blocks, block)
		}
	}
	visit(fn.Blocks[0])
	slices.Reverse(blocks)
	return blocks
}

// LoopUnder returns the blocks of the loop that starts with header, if one does.
func LoopUnder(f *program.Func, header *ir.BasicBlock) []*ir.BasicBlock {
	var body program.Set[*ir.BasicBlock]
	body.Add(slices.DeleteFunc(slices.Clone(header.Preds), func(from *ir.BasicBlock) bool { return !header.Dominates(from) })...)
	for i := 0; i < len(body.List) && f.Spend(1); i++ {
		if block := body.List[i]; block != header {
			body.Add(block.Preds...)
		}
	}
	return body.List
}

// Stages groups the blocks of fn into loops and single blocks, each after those that lead to it.
func Stages(fn *ir.Function) (stages [][]*ir.BasicBlock) {
	index := map[*ir.SCC]int{}
	for _, block := range FlowOrder(fn) {
		if _, ok := index[block.SCC]; !ok {
			index[block.SCC], stages = len(stages), append(stages, nil)
		}
		stages[index[block.SCC]] = append(stages[index[block.SCC]], block)
	}
	return stages
}

// An Approach is the part of a function that leads to some of its returns.
type Approach map[*ir.SCC]bool

// ApproachTo returns the approach to the given blocks of fn.
func ApproachTo(fn *ir.Function, ends []*ir.BasicBlock) Approach {
	a := Approach{}
	for _, end := range ends {
		a[end.SCC] = true
	}
	for _, component := range fn.SCCs { // each after its successors
		a[component] = a[component] || slices.ContainsFunc(component.Succs, func(next *ir.SCC) bool { return a[next] })
	}
	return a
}

// Has reports whether a block leads to one of the returns.
func (a Approach) Has(block *ir.BasicBlock) bool { return a[block.SCC] }

// Joins says, by index, whether a block lies on every way from its immediate dominator to one of the returns.
// It does if those ways leave the dominator's subtree through the block's subtree alone.
func (a Approach) Joins(fn *ir.Function) []bool {
	joins := make([]bool, len(fn.Blocks))
	// visit returns the depth of the deepest block in whose subtree all ways from that of block stay.
	var visit func(block *ir.BasicBlock) int
	depth := make([]int, len(fn.Blocks))
	visit = func(block *ir.BasicBlock) (stays int) {
		own := depth[block.Index]
		for _, child := range block.Dominees() {
			depth[child.Index] = own + 1
		}
		if stays = own; len(block.Succs) == 0 {
			return -1
		}
		for _, next := range block.Succs {
			if next.Dominates(block) {
				stays = min(stays, depth[next.Index])
			} else if a.Has(next) {
				stays = min(stays, depth[next.Index]-1)
			}
		}
		leavesItself := stays < own
		var leaving []*ir.BasicBlock
		for _, child := range block.Dominees() {
			if !a.Has(child) {
				continue
			} else if below := visit(child); below < own {
				leaving, stays = append(leaving, child), min(stays, below)
			}
		}
		if len(leaving) == 1 && !leavesItself {
			joins[leaving[0].Index] = true
		}
		return stays
	}
	visit(fn.Blocks[0])
	return joins
}
