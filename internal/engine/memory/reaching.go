package memory

import (
	"slices"
	"sort"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An assignmentList holds the assignments to one location.
type assignmentList struct {
	all []*Assignment // in source order

	// These index a long list.
	inBlock   map[*ir.BasicBlock][]*Assignment // in the order in which they run
	nested    map[*ir.Function][]*Assignment   // those in the closures of a function
	pending   []*Assignment
	refreshes map[*ir.Function][]*Assignment // the reads from the server that each closure makes
	others    []*Assignment
}

func (list *assignmentList) add(a *Assignment) {
	i := sort.Search(len(list.all), func(i int) bool { return list.all[i].at.Pos() > a.at.Pos() })
	list.all, list.pending = slices.Insert(list.all, i, a), append(list.pending, a)
}

// near returns the assignments that may matter when at runs. It saves time by leaving out
// those that one hides which replaces the location in the straight line of code before at. If only the owner of the memory
// is asked for, it also leaves out what other closures read into it, which changes no owner.
func (list *assignmentList) near(f *program.Func, at ir.Instruction, ownerOnly bool) []*Assignment {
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
		for i, a := range slices.Backward(own) {
			if found = append(found, a); a.replaces && (i == 0 || own[i-1].at != a.at) {
				slices.Reverse(found)
				return append(found, list.nested[at.Parent()]...)
			}
		}
		if len(block.Preds) != 1 || len(found) > few {
			break
		}
	}
	if !ownerOnly {
		return list.all
	}
	found = slices.Clone(list.others)
	for fn := at.Parent(); fn != nil; fn = fn.Parent() {
		found = append(found, list.refreshes[fn]...)
	}
	return found
}

func (list *assignmentList) index() {
	if list.inBlock == nil {
		list.refreshes = map[*ir.Function][]*Assignment{}
		list.inBlock, list.nested = map[*ir.BasicBlock][]*Assignment{}, map[*ir.Function][]*Assignment{}
	}
	for _, a := range list.pending {
		if in := a.at.Parent(); in.Parent() != nil && a.Read != nil && a.Read.Call.Style == kube.Runtime {
			list.refreshes[in] = append(list.refreshes[in], a)
		} else {
			list.others = append(list.others, a)
		}
		list.inBlock[a.at.Block()] = append(list.inBlock[a.at.Block()], a)
		for outer := a.at.Parent().Parent(); outer != nil; outer = outer.Parent() {
			list.nested[outer] = append(list.nested[outer], a)
		}
	}
	list.pending = nil
}

// reaching returns the assignments that may have filled the location when at runs,
// and whether one of them certainly did.
func reaching(f *program.Func, loc Location, at ir.Instruction, ownerOnly bool) (assignments []*Assignment, overwritten bool) {
	if len(AssignmentsInto(f, loc.Root)) == 0 {
		return nil, false
	}
	var candidates []*Assignment
	for n := 0; n <= len(loc.Path); n++ {
		if loc.Path.Within(loc.Path[:n]) {
			if list := modelOf(f).assignments[Location{loc.Root, loc.Path[:n]}]; list != nil {
				candidates = append(candidates, list.near(f, at, ownerOnly)...)
			}
		}
	}
	if !f.Spend(2 * len(candidates)) {
		return nil, false
	}
	candidates = withoutShadowed(candidates)
	// The last assignment on every path hides what came before it, and so does making the variable anew.
	var barrier ir.Instruction
	if made, ok := loc.Root.Node.(ir.Instruction); ok && paths.Precedes(f, made, at) {
		barrier = made
	}
	for _, a := range candidates {
		if a.replaces && paths.Precedes(f, a.at, at) && (barrier == nil || barrier == a.at || paths.Precedes(f, barrier, a.at)) {
			barrier, overwritten = a.at, true
		}
	}
	for _, a := range candidates {
		isFirst := ir.Node(a.at) == loc.Root.Node || a.onEntry && barrier == nil
		if a.at == barrier || isFirst || paths.MayPrecede(f, a.at, at, barrier) {
			assignments = append(assignments, a)
			overwritten = overwritten || a.replaces && isFirst
		}
	}
	if last, covered := lastOnEachPath(f, assignments, at); covered {
		return last, true
	}
	return assignments, overwritten
}

// lastOnEachPath returns the assignments that no other replaces on the way to at, if one replaces the location on every
// path there. It finds what a single barrier misses: a store in each branch of an if or a switch.
func lastOnEachPath(f *program.Func, assignments []*Assignment, at ir.Instruction) (last []*Assignment, covered bool) {
	if len(assignments) < 2 || !slices.ContainsFunc(assignments, func(a *Assignment) bool { return a.replaces }) ||
		slices.ContainsFunc(assignments, func(a *Assignment) bool { return a.at.Parent() != at.Parent() }) {
		return nil, false
	}
	inBlock, arriving := map[*ir.BasicBlock][]*Assignment{}, map[*Assignment]bool{}
	for _, a := range assignments {
		inBlock[a.at.Block()] = append(inBlock[a.at.Block()], a)
	}
	// ends reports whether an assignment of the block, before the given instruction, hides all earlier ones.
	ends := func(block *ir.BasicBlock, before ir.ID) bool {
		barrier := ir.ID(-1)
		for _, a := range inBlock[block] {
			if a.replaces && a.at.ID() < before {
				barrier = max(barrier, a.at.ID())
			}
		}
		for _, a := range inBlock[block] {
			arriving[a] = arriving[a] || barrier <= a.at.ID() && a.at.ID() < before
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
	return slices.DeleteFunc(assignments, func(a *Assignment) bool { return !arriving[a] }), true
}
