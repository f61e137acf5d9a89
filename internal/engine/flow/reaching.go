package flow

import (
	"slices"

	"honnef.co/go/tools/go/ir"
)

// Of a place's links, only this many on each side of a question are considered.
const linkWindow = 32

// reaching returns the links that may have filled the place ref when at runs,
// and whether one of them certainly did.
func (f *Func) reaching(ref Ref, at ir.Instruction) (links []*link, overwritten bool) {
	if len(f.linksInto(ref.Root)) == 0 {
		return nil, false
	}
	var candidates []*link
	for n := 0; n <= len(ref.Path); n++ {
		if ref.Path.Within(ref.Path[:n]) {
			list := f.modelOf().links[Ref{ref.Root, ref.Path[:n]}]
			i := firstAfter(list, at.Pos())
			candidates = append(candidates, list[max(0, i-linkWindow):min(len(list), i+linkWindow)]...)
		}
	}
	// The last link on every path hides what came before it, and so does making the variable anew.
	var barrier ir.Instruction
	if made, ok := ref.Root.Node.(ir.Instruction); ok && f.Precedes(made, at) {
		barrier = made
	}
	for _, l := range candidates {
		if l.replaces && f.Precedes(l.at, at) && (barrier == nil || barrier == l.at || f.Precedes(barrier, l.at)) {
			barrier, overwritten = l.at, true
		}
	}
	for _, l := range candidates {
		if l.at == barrier || ir.Node(l.at) == ref.Root.Node || f.mayPrecede(l.at, at, barrier) {
			links = append(links, l)
			overwritten = overwritten || l.replaces && ir.Node(l.at) == ref.Root.Node
		}
	}
	if last, covered := lastOnEachPath(links, at); covered {
		return last, true
	}
	return links, overwritten
}

// lastOnEachPath returns the links that no other replaces on the way to at, if one replaces the place on every
// path there. It finds what a single barrier misses: a store in each branch of an if or a switch.
func lastOnEachPath(links []*link, at ir.Instruction) (last []*link, covered bool) {
	if len(links) < 2 || !slices.ContainsFunc(links, func(l *link) bool { return l.replaces }) ||
		slices.ContainsFunc(links, func(l *link) bool { return l.at.Parent() != at.Parent() }) {
		return nil, false
	}
	arriving := map[*link]bool{}
	// ends reports whether a link of the block, before the given instruction, hides all earlier ones.
	ends := func(block *ir.BasicBlock, before ir.ID) bool {
		isBefore := func(l *link) bool { return l.at.Block() == block && l.at.ID() < before }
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
			if len(block.Preds) == 0 || len(seen) > linkWindow {
				return nil, false
			}
			queue = append(queue, block.Preds...)
		}
	}
	return slices.DeleteFunc(links, func(l *link) bool { return !arriving[l] }), true
}
