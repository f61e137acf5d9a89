package memory

import (
	"slices"
	"sort"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// An assignmentList holds the assignments to one location.
type assignmentList struct {
	all []*Assignment // in source order

	// These index a long list.
	inBlock map[*ir.BasicBlock][]*Assignment // in the order in which they run
	nested  map[*ir.Function][]*Assignment   // those in the closures of a function
	pending []*Assignment
}

func (list *assignmentList) add(l *Assignment) {
	i := sort.Search(len(list.all), func(i int) bool { return list.all[i].at.Pos() > l.at.Pos() })
	list.all, list.pending = slices.Insert(list.all, i, l), append(list.pending, l)
}

// near returns the assignments that may matter when at runs. It saves time by leaving out
// those that one hides which replaces the location in the straight line of code before at.
func (list *assignmentList) near(f *program.Func, at ir.Instruction) []*Assignment {
	const few = 16
	if len(list.all) <= few {
		return list.all
	}
	list.index()
	var found []*Assignment
	for block := at.Block(); f.Spend(1); block = block.Preds[0] {
		own := list.inBlock[block]
		if block == at.Block() {
			own = own[:sort.Search(len(own), func(i int) bool { return own[i].at.ID() >= at.ID() })]
		}
		for i, l := range slices.Backward(own) {
			if found = append(found, l); l.replaces && (i == 0 || own[i-1].at != l.at) {
				slices.Reverse(found)
				return append(found, list.nested[at.Parent()]...)
			}
		}
		if len(block.Preds) != 1 || len(found) > few {
			break
		}
	}
	return list.all
}

func (list *assignmentList) index() {
	if list.inBlock == nil {
		list.inBlock, list.nested = map[*ir.BasicBlock][]*Assignment{}, map[*ir.Function][]*Assignment{}
	}
	for _, l := range list.pending {
		list.inBlock[l.at.Block()] = append(list.inBlock[l.at.Block()], l)
		for outer := l.at.Parent().Parent(); outer != nil; outer = outer.Parent() {
			list.nested[outer] = append(list.nested[outer], l)
		}
	}
	list.pending = nil
}

// reaching returns the links that may have filled the place ref when at runs,
// and whether one of them certainly did.
func reaching(f *program.Func, ref Location, at ir.Instruction) (links []*Assignment, overwritten bool) {
	if len(AssignmentsInto(f, ref.Root)) == 0 {
		return nil, false
	}
	var candidates []*Assignment
	for n := 0; n <= len(ref.Path); n++ {
		if ref.Path.Within(ref.Path[:n]) {
			if list := modelOf(f).assignments[Location{ref.Root, ref.Path[:n]}]; list != nil {
				candidates = append(candidates, list.near(f, at)...)
			}
		}
	}
	if !f.Spend(2 * len(candidates)) {
		return nil, false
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
	if last, covered := lastOnEachPath(f, links, at); covered {
		return last, true
	}
	return links, overwritten
}

// lastOnEachPath returns the links that no other replaces on the way to at, if one replaces the place on every
// path there. It finds what a single barrier misses: a store in each branch of an if or a switch.
func lastOnEachPath(f *program.Func, links []*Assignment, at ir.Instruction) (last []*Assignment, covered bool) {
	if len(links) < 2 || !slices.ContainsFunc(links, func(l *Assignment) bool { return l.replaces }) ||
		slices.ContainsFunc(links, func(l *Assignment) bool { return l.at.Parent() != at.Parent() }) {
		return nil, false
	}
	inBlock, arriving := map[*ir.BasicBlock][]*Assignment{}, map[*Assignment]bool{}
	for _, l := range links {
		inBlock[l.at.Block()] = append(inBlock[l.at.Block()], l)
	}
	// ends reports whether a link of the block, before the given instruction, hides all earlier ones.
	ends := func(block *ir.BasicBlock, before ir.ID) bool {
		barrier := ir.ID(-1)
		for _, l := range inBlock[block] {
			if l.replaces && l.at.ID() < before {
				barrier = max(barrier, l.at.ID())
			}
		}
		for _, l := range inBlock[block] {
			arriving[l] = arriving[l] || barrier <= l.at.ID() && l.at.ID() < before
		}
		return barrier >= 0
	}
	if ends(at.Block(), at.ID()) || len(at.Block().Preds) == 0 {
		return nil, false // a barrier has settled it, or nothing comes before
	}
	search := paths.NewSearch[struct{}](f)
	search.Enter(at.Block().Preds...)
	for state := range search.States() {
		if block := state.At.Block(); !ends(block, block.Control().ID()) {
			if len(block.Preds) == 0 {
				return nil, false
			}
			search.Enter(block.Preds...)
		}
	}
	return slices.DeleteFunc(links, func(l *Assignment) bool { return !arriving[l] }), true
}
