package admission

import (
	"slices"

	"honnef.co/go/tools/go/ir"
)

// postorder returns the blocks that next leads to from the roots, each after those that it leads to.
func postorder(fn *ir.Function, roots []*ir.BasicBlock, next func(*ir.BasicBlock) []*ir.BasicBlock) []*ir.BasicBlock {
	var order []*ir.BasicBlock
	seen := make([]bool, len(fn.Blocks))
	var visit func(*ir.BasicBlock)
	visit = func(block *ir.BasicBlock) {
		if !seen[block.Index] {
			seen[block.Index] = true
			// Backwards, so that the reverse of the result follows the source.
			for _, successor := range slices.Backward(next(block)) {
				visit(successor)
			}
			order = append(order, block)
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return order
}

// stages groups the blocks of fn into loops and single blocks, each after those that lead to it.
func stages(fn *ir.Function) [][]*ir.BasicBlock {
	var groups [][]*ir.BasicBlock
	index := map[*ir.SCC]int{}
	for _, block := range slices.Backward(postorder(fn, fn.Blocks[:1], func(b *ir.BasicBlock) []*ir.BasicBlock { return b.Succs })) {
		if i, ok := index[block.SCC]; ok && block.SCC != nil {
			groups[i] = append(groups[i], block)
		} else {
			index[block.SCC] = len(groups)
			groups = append(groups, []*ir.BasicBlock{block})
		}
	}
	return groups
}

// acceptingBlocks holds the part of a function that can end without a refusal. Control is judged
// on it alone: what follows `if bad { deny }` is not there because bad is false.
type acceptingBlocks struct {
	rank  []int // by block index: how far from the end; 0 for a block that can only refuse
	joins []int // by rank: the rank of the immediate postdominator, or 0 for the end
}

// acceptingBlocksOf computes postdominators by the method of Cooper, Harvey and Kennedy.
func acceptingBlocksOf(fn *ir.Function, ends []*ir.BasicBlock) acceptingBlocks {
	order := postorder(fn, ends, func(b *ir.BasicBlock) []*ir.BasicBlock { return b.Preds })
	slices.Reverse(order)
	const unknown = -1
	s := acceptingBlocks{make([]int, len(fn.Blocks)), make([]int, len(order)+1)}
	for i, block := range order {
		if s.rank[block.Index] = i + 1; len(block.Succs) > 0 {
			s.joins[i+1] = unknown
		}
	}
	for changed := true; changed; {
		changed = false
		for i, block := range order {
			join := unknown
			for _, successor := range block.Succs {
				if rank := s.rank[successor.Index]; rank == 0 || s.joins[rank] == unknown {
					continue
				} else if join == unknown {
					join = rank
				} else {
					join = s.meet(join, rank)
				}
			}
			if join != unknown && join != s.joins[i+1] {
				s.joins[i+1], changed = join, true
			}
		}
	}
	return s
}

func (s acceptingBlocks) meet(a, b int) int {
	for a != b {
		if a > b {
			a = s.joins[a]
		} else {
			b = s.joins[b]
		}
	}
	return a
}

func (s acceptingBlocks) has(block *ir.BasicBlock) bool { return s.rank[block.Index] > 0 }

// rejoinsAt reports whether block runs whenever its immediate dominator does, unless the function refuses.
func (s acceptingBlocks) rejoinsAt(block *ir.BasicBlock) bool {
	return s.has(block) && s.joins[s.rank[block.Idom().Index]] == s.rank[block.Index]
}

// forks reports whether more than one successor of block survives.
func (s acceptingBlocks) forks(block *ir.BasicBlock) bool {
	first := slices.IndexFunc(block.Succs, s.has)
	return first >= 0 && slices.ContainsFunc(block.Succs[first+1:], s.has)
}
