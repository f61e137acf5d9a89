package object

import (
	"math"
	"slices"
	"sort"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// maxFactSets bounds how often a walk enters one block with different beliefs.
const maxFactSets = 8

// horizon bounds the instructions that a search from one event looks at. That is
// more than a function of a thousand lines has, and keeps many searches linear.
const horizon = 10_000

// A Visitor is told what a walk meets. It may hear of one event several times.
type Visitor struct {
	// Event returns whether the walk goes on past the event.
	Event func(*Event) bool
	// Exit, if not nil, is called where a path returns from the function.
	Exit func(paths.Outcome)
}

// Walk follows every path that starts just after one of the events, which all
// concern one object, and visits what happens to that object next. It goes
// through helpers as if they were inlined, and takes each write to succeed.
func Walk(f *program.Func, from []*Event, v Visitor) {
	if len(from) == 0 {
		return
	}
	newWalker(f, from[0].Object, v).walk(from)
}

func (w *walker) walk(from []*Event) {
	f := w.f
	w.budget *= len(from)
	for _, e := range from {
		here := pathState{instr: e.Instr, facts: paths.FactsAt(f, e.Instr)}
		if c := f.CallOf(e.Instr); c != nil && kube.SaysIfChanged(c.Callee, c.Signature()) {
			here.facts = here.facts.With(c.Result(0), paths.NonZero)
		}
		if deferring, ok := e.Instr.(*ir.Defer); ok {
			here = pathState{instr: lastRunOf(f, deferring)}
		}
		if here.instr != nil {
			here.sequence = slices.Index(w.sequencesAt(here.instr), e.run)
			w.follow(e.run, e.next, here)
		}
	}
	w.finish()
}

// WalkFromEntry is like [Walk] for the paths from the start of f.
func WalkFromEntry(f *program.Func, object memory.Location, v Visitor) {
	w := newWalker(f, object, v)
	w.fromEntry = true
	w.todo = []pathState{{instr: f.IR.Blocks[0].Instrs[0]}}
	w.finish()
}

// Next returns the events for which found is true that can follow one of from,
// on a path with no event for which ends is true. A path also ends at what it finds.
func Next(f *program.Func, from []*Event, found, ends func(*Event) bool) (result []*Event) {
	if len(from) > 0 && slices.ContainsFunc(Events(f, from[0].Object), found) {
		Walk(f, from, search(&result, found, ends))
	}
	return result
}

// NextAfter is like [Next] for the paths that start when a call has succeeded.
func NextAfter(f *program.Func, c *program.Call, object memory.Location, found, ends func(*Event) bool) (result []*Event) {
	if !slices.ContainsFunc(Events(f, object), found) {
		return nil
	}
	w := newWalker(f, object, search(&result, found, ends))
	w.follow(nil, Edges{Exits: []paths.Outcome{success(c)}}, pathState{c.Instr, len(w.sequencesAt(c.Instr)), paths.FactsAt(f, c.Instr)})
	w.finish()
	return result
}

// First is like [Next] for the paths from the start of f.
func First(f *program.Func, object memory.Location, found, ends func(*Event) bool) (result []*Event) {
	WalkFromEntry(f, object, search(&result, found, ends))
	return result
}

func search(result *[]*Event, found, ends func(*Event) bool) Visitor {
	return Visitor{Event: func(e *Event) bool {
		if !found(e) {
			return !ends(e)
		}
		if !slices.Contains(*result, e) {
			*result = append(*result, e)
		}
		return false
	}}
}

// Leading returns the events among from that can be followed by target with no event for which ends is true between them.
// To bound the cost it considers only those that stand nearest to target.
func Leading(f *program.Func, from []*Event, target *Event, ends func(from, e *Event) bool) []*Event {
	near := sort.Search(len(from), func(i int) bool { return from[i].Instr.Pos() > target.Instr.Pos() })
	var result []*Event
	for _, e := range from[max(0, near-program.MaxSummary):min(len(from), near+program.MaxSummary)] {
		if !e.Deferred() && !target.MayFollow(e.Instr) {
			continue
		}
		var w *walker
		w = newWalker(f, e.Object, Visitor{Event: func(x *Event) bool {
			if x == target && w.budget > 0 {
				result, w.budget = append(result, e), 0
			}
			return x != target && !ends(e, x)
		}})
		if !target.Deferred() {
			w.last = target.Instr
		}
		w.walk([]*Event{e})
	}
	return result
}

func success(c *program.Call) (outcome paths.Outcome) {
	if i := program.ErrorIndex(c.Signature()); 0 <= i && i < len(outcome) {
		outcome[i] = paths.Zero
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

// A pathState is a point on a path: before one of the sequences of an instruction, or after the last.
type pathState struct {
	instr    ir.Instruction
	sequence int
	facts    paths.Facts
}

type walker struct {
	Visitor
	f         *program.Func
	object    memory.Location
	fromEntry bool
	last      ir.Instruction // no event comes after it in the flow of control; nil if exits matter
	budget    int            // of instructions
	todo      []pathState
	seen      map[pathState]bool
	entered   map[*ir.BasicBlock]int
}

func newWalker(f *program.Func, object memory.Location, v Visitor) *walker {
	w := &walker{Visitor: v, f: f, object: object, seen: map[pathState]bool{}, entered: map[*ir.BasicBlock]int{}}
	w.budget = math.MaxInt32
	if v.Exit == nil {
		w.last, w.budget = timelineOf(f).lastEvent(object), horizon
	}
	return w
}

// lastEvent returns the instruction of the event that comes last in the flow of control, or nil if one is deferred.
func (t *timeline) lastEvent(object memory.Location) (last ir.Instruction) {
	if known, ok := t.last[object]; ok {
		return known
	}
	for _, e := range t.events[object] {
		if e.Deferred() {
			last = nil
			break
		}
		if last == nil || isPast(e.Instr, last) {
			last = e.Instr
		}
	}
	t.last[object] = last
	return last
}

// isPast reports whether b cannot run after a, going by their order alone. Components are numbered against the flow.
func isPast(a, b ir.Instruction) bool {
	if a.Block() == b.Block() {
		return a.ID() > b.ID() && !paths.InCycle(a.Block())
	}
	return a.Block().SCC.Index < b.Block().SCC.Index
}

func (w *walker) sequencesAt(instr ir.Instruction) []*sequence {
	switch instr.(type) {
	case *ir.RunDefers:
		return timelineOf(w.f).deferred
	case *ir.Defer:
		return nil
	}
	return timelineOf(w.f).sequences[instr]
}

func (w *walker) push(c pathState) {
	if !w.seen[c] {
		w.seen[c] = true
		w.todo = append(w.todo, c)
	}
}

func (w *walker) finish() {
	for len(w.todo) > 0 && w.budget > 0 {
		c := w.todo[len(w.todo)-1]
		w.todo = w.todo[:len(w.todo)-1]
		w.advance(c)
	}
}

// advance runs to the next sequence of the object or to the end of the block.
func (w *walker) advance(c pathState) {
	block := c.instr.Block()
	for i := int(c.instr.ID() - block.Instrs[0].ID()); i < len(block.Instrs); i, c.sequence = i+1, 0 {
		c.instr = block.Instrs[i]
		if w.budget--; w.budget <= 0 || w.last != nil && isPast(c.instr, w.last) {
			return
		}
		if c.sequence == 0 {
			if ir.Node(c.instr) == w.object.Root.Node && !w.fromEntry {
				return // from here on the variable is another object
			}
			c.facts = paths.After(w.f, c.instr, c.facts)
		}
		if !w.enterSequence(c) {
			return
		}
	}
	if ret, ok := c.instr.(*ir.Return); ok && w.Exit != nil {
		var outcome paths.Outcome
		for i, result := range ret.Results[:min(len(ret.Results), len(outcome))] {
			outcome[i] = paths.ZeronessOf(w.f, result, c.facts)
		}
		w.Exit(outcome)
	}
	for i, next := range block.Succs {
		if next.Dominates(block) && w.object.Path.Has(memory.Entry) && !w.fromEntry {
			// The next round is about another entry, so only leaving the loop matters.
			if w.Exit != nil {
				w.Exit(paths.Outcome{})
			}
			continue
		}
		if b, possible := paths.Across(w.f, block, i, c.facts); possible {
			entry := pathState{instr: next.Instrs[0], facts: b}
			if !w.seen[entry] {
				if w.entered[next]++; w.entered[next] > maxFactSets {
					entry.facts = paths.Facts{}
				}
				w.push(entry)
			}
		}
	}
}

// enterSequence follows the next sequence of the object at c, and reports whether a path also gets past without one.
func (w *walker) enterSequence(c pathState) bool {
	sequences := w.sequencesAt(c.instr)
	for ; c.sequence < len(sequences); c.sequence++ {
		s := sequences[c.sequence]
		deferred := s.instr != c.instr
		if s.object != w.object || deferred && !paths.Reaches(s.instr, c.instr) {
			continue
		}
		w.follow(s, s.entry, c)
		if !s.optional && (!deferred || paths.Dominates(s.instr, c.instr)) {
			return false
		}
	}
	return true
}

// follow takes the edges of the sequence at c, and goes on from each way out of it that they lead to.
func (w *walker) follow(s *sequence, edges Edges, c pathState) {
	var passed [program.MaxSummary]bool
	var exits []paths.Outcome
	for todo := []Edges{edges}; len(todo) > 0 && w.budget > 0; todo = todo[1:] {
		for _, i := range todo[0].Steps {
			if !passed[i] {
				passed[i] = true
				if w.Event(s.events[i]) {
					todo = append(todo, s.events[i].next)
				}
			}
		}
		for _, outcome := range todo[0].Exits {
			if !slices.Contains(exits, outcome) {
				exits = append(exits, outcome)
			}
		}
	}
	call := w.f.CallOf(c.instr)
	for _, outcome := range exits {
		next := pathState{c.instr, c.sequence + 1, c.facts}
		for i, truth := range outcome {
			if truth != paths.Unknown && call != nil {
				next.facts = next.facts.With(call.Result(i), truth)
			}
		}
		w.push(next)
	}
}
