package memory

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// Of a place's links, only this many on each side of a question are considered.
const window = 32

// reaching returns the links that may have filled the place ref when at runs,
// and whether one of them certainly did.
func reaching(f *program.Func, ref Location, at ir.Instruction) (links []*Assignment, overwritten bool) {
	if len(AssignmentsInto(f, ref.Root)) == 0 {
		return nil, false
	}
	var candidates []*Assignment
	for n := 0; n <= len(ref.Path); n++ {
		if ref.Path.Within(ref.Path[:n]) {
			list := modelOf(f).assignments[Location{ref.Root, ref.Path[:n]}]
			i := firstAfter(list, at.Pos())
			candidates = append(candidates, list[max(0, i-window):min(len(list), i+window)]...)
		}
	}
	candidates = withoutShadowed(candidates)
	// The last link on every path hides what came before it, and so does making the variable anew.
	var barrier ir.Instruction
	if made, ok := ref.Root.Node.(ir.Instruction); ok && paths.Precedes(f, made, at) {
		barrier = made
	}
	for _, l := range candidates {
		if l.replaces && paths.Precedes(f, l.at, at) && (barrier == nil || barrier == l.at || paths.Precedes(f, barrier, l.at)) {
			barrier, overwritten = l.at, true
		}
	}
	for _, l := range candidates {
		isFirst := ir.Node(l.at) == ref.Root.Node || l.onEntry && barrier == nil
		if l.at == barrier || isFirst || paths.MayPrecede(f, l.at, at, barrier) {
			links = append(links, l)
			overwritten = overwritten || l.replaces && isFirst
		}
	}
	if last, covered := lastOnEachPath(links, at); covered {
		return last, true
	}
	return links, overwritten
}

// lastOnEachPath returns the links that no other replaces on the way to at, if one replaces the place on every
// path there. It finds what a single barrier misses: a store in each branch of an if or a switch.
func lastOnEachPath(links []*Assignment, at ir.Instruction) (last []*Assignment, covered bool) {
	if len(links) < 2 || !slices.ContainsFunc(links, func(l *Assignment) bool { return l.replaces }) ||
		slices.ContainsFunc(links, func(l *Assignment) bool { return l.at.Parent() != at.Parent() }) {
		return nil, false
	}
	arriving := map[*Assignment]bool{}
	// ends reports whether a link of the block, before the given instruction, hides all earlier ones.
	ends := func(block *ir.BasicBlock, before ir.ID) bool {
		isBefore := func(l *Assignment) bool { return l.at.Block() == block && l.at.ID() < before }
		barrier := ir.ID(-1)
		for _, l := range links {
			if l.replaces && isBefore(l) {
				barrier = max(barrier, l.at.ID())
			}
		}
		for _, l := range links {
			arriving[l] = arriving[l] || isBefore(l) && l.at.ID() >= barrier
		}
		return barrier >= 0
	}
	if ends(at.Block(), at.ID()) || len(at.Block().Preds) == 0 {
		return nil, false // a barrier has settled it, or nothing comes before
	}
	seen := map[*ir.BasicBlock]bool{}
	for queue := slices.Clone(at.Block().Preds); len(queue) > 0; queue = queue[1:] {
		if block := queue[0]; !seen[block] {
			seen[block] = true
			if ends(block, block.Control().ID()) {
				continue
			}
			if len(block.Preds) == 0 || len(seen) > window {
				return nil, false
			}
			queue = append(queue, block.Preds...)
		}
	}
	return slices.DeleteFunc(links, func(l *Assignment) bool { return !arriving[l] }), true
}
