package object

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A pathState is a point on a path. Its data counts the sequences of the instruction that lie behind it.
type pathState = paths.State[int]

// A walker follows the paths of a function, and of its helpers, from event to event of one object.
type walker struct {
	f      *program.Func
	object memory.Location
	life   *lifetime
	// visit returns whether a path goes on past an event. It may hear of one event several times.
	visit func(*Event) bool
	// exit, if not nil, is called where a path returns from the function.
	exit func(paths.Outcome)
	// joins, if not nil, reports whether it knows already what follows for a path that enters a block.
	joins func(*ir.BasicBlock, paths.Facts) bool

	search    *paths.Search[int]
	facts     paths.Facts // of the path that is being visited
	fromEntry bool
	stopped   bool
	last      ir.Instruction // nothing of interest comes after it in the flow of control; may be nil
}

func newWalker(f *program.Func, object memory.Location, visit func(*Event) bool) *walker {
	w := &walker{f: f, object: object, life: timelineOf(f).of(object), visit: visit, search: paths.NewSearch[int](f)}
	if len(w.life.deferred) == 0 {
		w.last = w.life.last
	}
	return w
}

func (w *walker) startAtEntry() {
	w.fromEntry, w.joins = true, nil
	w.search.Enter(w.f.IR.Blocks[0])
}

// startAfterEach starts paths at some events. Those that follow each other in one sequence start together.
func (w *walker) startAfterEach(events []*Event) {
	var edges edgeSet
	for i, e := range events {
		if edges.add(e.next); i+1 == len(events) || events[i+1].run != e.run {
			w.startAfter(e.run, edges.edges())
			edges = edgeSet{}
		}
	}
}

// startAfter starts paths at some edges of a sequence.
func (w *walker) startAfter(s *sequence, edges Edges) {
	here := pathState{At: s.instr, Facts: factsAfter(w.f, s.instr)}
	if deferring, ok := s.instr.(*ir.Defer); ok {
		here = pathState{At: lastRunOf(w.f, deferring)}
	}
	if here.At != nil {
		here.Data = slices.Index(w.sequencesAt(here.At), s)
		w.follow(s, edges, here)
	}
}

// factsAfter returns what is known when instr has had an effect on an object.
func factsAfter(f *program.Func, instr ir.Instruction) paths.Facts {
	facts := paths.FactsAt(f, instr)
	if c := f.CallOf(instr); c != nil && kube.SaysIfChanged(c.Callee, c.Signature()) {
		return facts.With(c.Result(0), paths.NonZero)
	}
	return facts
}

func success(c *program.Call) (outcome paths.Outcome) {
	if i := program.ErrorIndex(c.Signature()); i >= 0 {
		return outcome.With(i, paths.Zero)
	}
	return outcome
}

func lastRunOf(f *program.Func, deferring *ir.Defer) (last ir.Instruction) {
	for instr := range f.Instructions() {
		if _, ok := instr.(*ir.RunDefers); ok && paths.Reaches(deferring, instr) {
			last = instr
		}
	}
	return last
}

// isPast reports whether b cannot run after a, going by their order alone. Components are numbered against the flow.
func isPast(a, b ir.Instruction) bool {
	if a.Block() == b.Block() {
		return a.ID() > b.ID() && !paths.InCycle(a.Block())
	}
	return a.Block().SCC.Index < b.Block().SCC.Index
}

// sequencesAt returns what happens to the object when instr runs.
func (w *walker) sequencesAt(instr ir.Instruction) []*sequence {
	switch instr.(type) {
	case *ir.RunDefers:
		return w.life.deferred
	case *ir.Defer:
		return nil
	}
	return w.life.at[instr]
}

func (w *walker) finish() {
	for state := range w.search.States() {
		if w.stopped {
			return
		}
		w.advance(state)
	}
}

// advance runs to the next sequence of the object or to the end of the block.
func (w *walker) advance(c pathState) {
	block := c.At.Block()
	for i := int(c.At.ID() - block.Instrs[0].ID()); i < len(block.Instrs); i, c.Data = i+1, 0 {
		c.At = block.Instrs[i]
		if !w.f.Spend(1) || w.last != nil && isPast(c.At, w.last) {
			return
		}
		if c.Data == 0 {
			if ir.Node(c.At) == w.object.Root.Node && !w.fromEntry {
				return // from here on the variable is another object
			}
			c.Facts = paths.After(w.f, c.At, c.Facts)
		}
		if !w.enterSequence(c) {
			return
		}
	}
	if ret, ok := c.At.(*ir.Return); ok && w.exit != nil {
		var outcome paths.Outcome
		for i, result := range ret.Results {
			outcome = outcome.With(i, paths.ZeronessOf(w.f, result, c.Facts))
		}
		w.exit(outcome)
	}
	for i, next := range block.Succs {
		if next.Dominates(block) && w.object.Path.Has(memory.Entry) && !w.fromEntry {
			// The next round is about another entry, so only leaving the loop matters.
			if w.exit != nil {
				w.exit("")
			}
		} else if facts, possible := paths.Across(w.f, block, i, c.Facts); possible && (w.joins == nil || !w.joins(next, facts)) {
			w.search.Add(pathState{At: next.Instrs[0], Facts: facts})
		}
	}
}

// enterSequence follows the next sequence of the object at c, and reports whether a path also gets past without one.
func (w *walker) enterSequence(c pathState) bool {
	sequences := w.sequencesAt(c.At)
	for ; c.Data < len(sequences); c.Data++ {
		s := sequences[c.Data]
		deferred := s.instr != c.At
		if deferred && !paths.Reaches(s.instr, c.At) {
			continue
		}
		w.follow(s, s.entry, c)
		if !s.optional && (!deferred || paths.Dominates(s.instr, c.At)) {
			return false
		}
	}
	return true
}

// exitsAfter visits the events and junctions that some edges lead to, goes on past those for which visit is true, and returns the ways out that are reached.
func (s *sequence) exitsAfter(f *program.Func, edges Edges, visit func(*Event) bool) []paths.Outcome {
	var passed program.Set[int]
	var exits program.Set[paths.Outcome]
	for todo := []Edges{edges}; len(todo) > 0 && f.Spend(1+len(todo[0].Steps)); todo = todo[1:] {
		for _, i := range todo[0].Steps {
			if e := s.events[i]; passed.Add(i) && visit(e) {
				todo = append(todo, e.next)
			}
		}
		exits.Add(todo[0].Exits...)
	}
	return exits.List
}

// follow takes the edges of the sequence at c, and goes on from each way out of it that they lead to.
func (w *walker) follow(s *sequence, edges Edges, c pathState) {
	w.facts = c.Facts
	call := w.f.CallOf(c.At)
	for _, outcome := range s.exitsAfter(w.f, edges, func(e *Event) bool { return !w.stopped && (e.Kind == junction || w.visit(e)) }) {
		next := pathState{At: c.At, Facts: c.Facts, Data: c.Data + 1}
		for i := range len(outcome) {
			if is := paths.Zeroness(outcome[i]); is != paths.Unknown && call != nil {
				next.Facts = next.Facts.With(call.Result(i), is)
			}
		}
		w.search.Add(next)
	}
}
