package object

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// Leading returns the events among from that can be followed by target on a path with no event for which ends is true.
// ends is also given an event that the path may start from, and must look at nothing but its Field.
func Leading(f *program.Func, from []*Event, target *Event, ends func(from, e *Event) bool) []*Event {
	barrier := lastRequestBefore(f, target)
	var routes []*route
	byField := map[memory.Path]*route{}
	for _, e := range from {
		if !e.Deferred() && !target.Deferred() && isPast(e.Instr, target.Instr) {
			continue
		}
		r := byField[e.Field]
		if r == nil {
			r = &route{f: f, target: target, sample: e, ends: ends}
			r.isBarred = barrier != nil && !r.getsThrough(barrier)
			routes, byField[e.Field] = append(routes, r), r
		}
		// What comes before the barrier in the list is not dominated by it, and so gets to the target only through it.
		isCutOff := r.isBarred && !e.Deferred() && barrier.instr != e.Instr && e.run.index < barrier.index
		if !isCutOff && (e.Deferred() || target.MayFollow(e.Instr)) && (len(r.starts) == 0 || r.starts[len(r.starts)-1] != e.run) {
			r.starts = append(r.starts, e.run)
		}
	}
	for _, r := range routes {
		r.solve()
	}
	if !slices.ContainsFunc(routes, func(r *route) bool { return len(r.leads) > 0 }) {
		return nil
	}
	var result []*Event
	for _, e := range from {
		if r := byField[e.Field]; r != nil && r.leads[e] {
			result = append(result, e)
		}
	}
	return result
}

// lastRequestBefore returns the nearest sequence with a read or a write that every path to target passes, or nil.
func lastRequestBefore(f *program.Func, target *Event) *sequence {
	// Sequences come after those that dominate them.
	for _, s := range slices.Backward(timelineOf(f).of(target.Object).sequences[:target.run.index]) {
		if _, isDeferred := s.instr.(*ir.Defer); !s.optional && !isDeferred && paths.Dominates(s.instr, target.Instr) &&
			slices.ContainsFunc(s.events, func(e *Event) bool { return e.Kind == Read || e.Kind == Write }) {
			return s
		}
	}
	return nil
}

// A route works out from which events the paths for one field get to a target. Inside a helper it goes backwards, for
// all events at once. In the function itself it goes forwards, because what a path knows depends on where it starts.
type route struct {
	f              *program.Func
	target, sample *Event
	ends           func(from, e *Event) bool
	isBarred       bool // no path gets through the last request before the target
	starts         []*sequence
	leads          map[*Event]bool
	solved         map[*sequence]bool
}

// getsThrough reports whether a path that enters a sequence can come out of it.
func (r *route) getsThrough(s *sequence) bool {
	return len(s.exitsAfter(r.f, s.entry, r.passes)) > 0
}

func (r *route) solve() {
	r.leads, r.solved = map[*Event]bool{}, map[*sequence]bool{}
	home := r.target.run
	r.markBack(home, home.reversed().before[r.target.index])
	if !slices.ContainsFunc(home.entry.Steps, func(i int) bool {
		return home.events[i] == r.target || r.leads[home.events[i]] && r.passes(home.events[i])
	}) {
		return // nothing from outside gets to it
	}
	// One search from all of them mostly shows that none arrives.
	if len(r.starts) > 1 && !r.arrives(func(w *walker) {
		for _, s := range slices.Backward(r.starts) {
			w.startAfter(s, Edges{Exits: s.reversed().outcomes})
		}
	}) {
		return
	}
	// The latest go first, so that a path from an earlier one can stop at them.
	for _, s := range slices.Backward(r.starts) {
		for _, outcome := range s.reversed().outcomes {
			if r.arrives(func(w *walker) { w.startAfter(s, Edges{Exits: []paths.Outcome{outcome}}) }) {
				r.markBack(s, s.reversed().exits[outcome])
			}
		}
		r.solved[s] = true
	}
}

func (r *route) passes(e *Event) bool {
	return e.Kind == junction || e != r.target && !r.ends(r.sample, e)
}

// markBack notes that some events of a sequence lead to the target, and so do those before them.
func (r *route) markBack(s *sequence, indexes []int) {
	for todo := [][]int{indexes}; len(todo) > 0 && r.f.Spend(len(todo[0])); todo = todo[1:] {
		for _, i := range todo[0] {
			if e := s.events[i]; !r.leads[e] {
				if r.leads[e] = true; r.passes(e) {
					todo = append(todo, s.reversed().before[i])
				}
			}
		}
	}
}

func (r *route) arrives(start func(*walker)) bool {
	var w *walker
	w = newWalker(r.f, r.target.Object, func(e *Event) bool {
		if e != r.target && !r.passes(e) {
			return false
		}
		// A path that knows no more than those that start at e can go wherever they go, and one that knows no less can go no further.
		if e == r.target || r.leads[e] && !e.Deferred() && w.facts.Within(factsAfter(r.f, e.Instr)) {
			w.stopped = true
		}
		return !w.stopped && !(r.solved[e.run] && !r.leads[e] && !e.Deferred() && factsAfter(r.f, e.Instr).Within(w.facts))
	})
	if !r.target.Deferred() {
		w.last = r.target.Instr
	}
	start(w)
	w.finish()
	return w.stopped
}

// reversedEdges lead from the events and exits of a sequence to the events right before them.
type reversedEdges struct {
	before   [][]int
	exits    map[paths.Outcome][]int
	outcomes []paths.Outcome
}

func (s *sequence) reversed() *reversedEdges {
	if s.back != nil {
		return s.back
	}
	s.back = &reversedEdges{before: make([][]int, len(s.events)), exits: map[paths.Outcome][]int{}}
	for i, e := range s.events {
		for _, next := range e.next.Steps {
			s.back.before[next] = append(s.back.before[next], i)
		}
		for _, outcome := range e.next.Exits {
			if s.back.exits[outcome] == nil {
				s.back.outcomes = append(s.back.outcomes, outcome)
			}
			s.back.exits[outcome] = append(s.back.exits[outcome], i)
		}
	}
	return s.back
}
