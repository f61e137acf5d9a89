package object

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// Leading returns the events among from that can be followed by target on a path with no event for which ends is true.
// ends is also given an event that the path may start from, and must look at nothing but its Field.
func Leading(f *program.Func, from []*Event, target *Event, ends func(from, e *Event) bool) (leading []*Event) {
	var fields program.Set[memory.Path]
	starts := map[memory.Path][]*Event{}
	// The latest go first, so that a path from an earlier one can stop at them.
	for _, e := range slices.Backward(from) {
		if e.Deferred() || target.MayFollow(e.Instr) {
			fields.Add(e.Field)
			starts[e.Field] = append(starts[e.Field], e)
		}
	}
	leads := map[*Event]bool{}
	for _, field := range fields.List {
		// One search from all of them mostly shows that none arrives.
		if all := starts[field]; len(all) == 1 || arrives(f, all, target, ends, nil) {
			for i, e := range all {
				leads[e] = arrives(f, all[i:i+1], target, ends, leads)
			}
		}
	}
	for _, e := range from {
		if leads[e] {
			leading = append(leading, e)
		}
	}
	return leading
}

// arrives reports whether a path from one of some events, which have one field, gets to the target. leads has the answers so far.
func arrives(f *program.Func, from []*Event, target *Event, ends func(from, e *Event) bool, leads map[*Event]bool) bool {
	var w *walker
	w = newWalker(f, target.Object, func(e *Event) bool {
		if e != target && ends(from[0], e) {
			return false
		}
		// A path that knows no more than those that start at e can go wherever they go, and one that knows no less can go no further.
		lead, isKnown := leads[e]
		isKnown = isKnown && e.Field == from[0].Field && !e.Deferred()
		w.stopped = w.stopped || e == target || isKnown && lead && w.facts.Within(factsAfter(f, e.Instr))
		return !w.stopped && !(isKnown && !lead && factsAfter(f, e.Instr).Within(w.facts))
	})
	if !target.Deferred() {
		w.last = target.Instr
	}
	w.startAfterEach(from)
	w.finish()
	return w.stopped
}
