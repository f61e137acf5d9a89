package flow

import (
	"math"
	"slices"
	"sort"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// maxBeliefSets bounds how often a walk enters one block with different beliefs.
const maxBeliefSets = 8

// horizon bounds the instructions that a search from one event looks at. That is
// more than a function of a thousand lines has, and keeps many searches linear.
const horizon = 10_000

// A Visitor is told what a walk meets. It may hear of one event several times.
type Visitor struct {
	// Event returns whether the walk goes on past the event.
	Event func(*Event) bool
	// Exit, if not nil, is called where a path returns from the function.
	Exit func(Outcome)
}

// Walk follows every path that starts just after one of the events, which all
// concern one object, and visits what happens to that object next. It goes
// through helpers as if they were inlined, and takes each write to succeed.
func (f *Func) Walk(from []*Event, v Visitor) {
	if len(from) == 0 {
		return
	}
	f.newWalker(from[0].Object, v).walk(from)
}

func (w *walker) walk(from []*Event) {
	f := w.f
	w.budget *= len(from)
	for _, e := range from {
		here := cursor{instr: e.Instr, beliefs: f.beliefsAt(e.Instr)}
		if c := f.CallOf(e.Instr); c != nil && kube.SaysIfChanged(c.Callee, c.Signature()) {
			here.beliefs = here.beliefs.with(c.Result(0), NonZero)
		}
		if deferring, ok := e.Instr.(*ir.Defer); ok {
			here = cursor{instr: f.lastRunOf(deferring)}
		}
		if here.instr != nil {
			here.sequence = slices.Index(w.sequencesAt(here.instr), e.run)
			w.follow(e.run, e.next, here)
		}
	}
	w.finish()
}

// WalkFromEntry is like [Func.Walk] for the paths from the start of f.
func (f *Func) WalkFromEntry(object Ref, v Visitor) {
	w := f.newWalker(object, v)
	w.fromEntry = true
	w.todo = []cursor{{instr: f.IR.Blocks[0].Instrs[0]}}
	w.finish()
}

// Next returns the events for which found is true that can follow one of from,
// on a path with no event for which ends is true. A path also ends at what it finds.
func (f *Func) Next(from []*Event, found, ends func(*Event) bool) (result []*Event) {
	if len(from) > 0 && slices.ContainsFunc(f.Events(from[0].Object), found) {
		f.Walk(from, search(&result, found, ends))
	}
	return result
}

// NextAfter is like [Func.Next] for the paths that start when a call has succeeded.
func (f *Func) NextAfter(c *Call, object Ref, found, ends func(*Event) bool) (result []*Event) {
	if !slices.ContainsFunc(f.Events(object), found) {
		return nil
	}
	w := f.newWalker(object, search(&result, found, ends))
	w.follow(nil, Edges{Exits: []Outcome{c.success()}}, cursor{c.Instr, len(w.sequencesAt(c.Instr)), f.beliefsAt(c.Instr)})
	w.finish()
	return result
}

// First is like [Func.Next] for the paths from the start of f.
func (f *Func) First(object Ref, found, ends func(*Event) bool) (result []*Event) {
	f.WalkFromEntry(object, search(&result, found, ends))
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
func (f *Func) Leading(from []*Event, target *Event, ends func(from, e *Event) bool) []*Event {
	near := sort.Search(len(from), func(i int) bool { return from[i].Instr.Pos() > target.Instr.Pos() })
	var result []*Event
	for _, e := range from[max(0, near-maxSummary):min(len(from), near+maxSummary)] {
		if !e.Deferred() && !target.MayFollow(e.Instr) {
			continue
		}
		var w *walker
		w = f.newWalker(e.Object, Visitor{Event: func(x *Event) bool {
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

func (c *Call) success() (outcome Outcome) {
	if i := errorIndex(c.Signature()); 0 <= i && i < len(outcome) {
		outcome[i] = Zero
	}
	return outcome
}

func (f *Func) lastRunOf(deferring *ir.Defer) (last ir.Instruction) {
	for instr := range f.Instructions() {
		if _, ok := instr.(*ir.RunDefers); ok && Reaches(deferring, instr) {
			last = instr
		}
	}
	return last
}

// A cursor is a point on a path: before one of the sequences of an instruction, or after the last.
type cursor struct {
	instr    ir.Instruction
	sequence int
	beliefs  beliefs
}

type walker struct {
	Visitor
	f         *Func
	object    Ref
	fromEntry bool
	last      ir.Instruction // no event comes after it in the flow of control; nil if exits matter
	budget    int            // of instructions
	todo      []cursor
	seen      map[cursor]bool
	entered   map[*ir.BasicBlock]int
}

func (f *Func) newWalker(object Ref, v Visitor) *walker {
	w := &walker{Visitor: v, f: f, object: object, seen: map[cursor]bool{}, entered: map[*ir.BasicBlock]int{}}
	w.budget = math.MaxInt32
	if v.Exit == nil {
		w.last, w.budget = f.history().lastEvent(object), horizon
	}
	return w
}

// lastEvent returns the instruction of the event that comes last in the flow of control, or nil if one is deferred.
func (t *timeline) lastEvent(object Ref) (last ir.Instruction) {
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
		return a.ID() > b.ID() && !InCycle(a.Block())
	}
	return a.Block().SCC.Index < b.Block().SCC.Index
}

func (w *walker) sequencesAt(instr ir.Instruction) []*sequence {
	switch instr.(type) {
	case *ir.RunDefers:
		return w.f.history().deferred
	case *ir.Defer:
		return nil
	}
	return w.f.history().sequences[instr]
}

func (w *walker) push(c cursor) {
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
func (w *walker) advance(c cursor) {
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
			c.beliefs = w.f.after(c.instr, c.beliefs)
		}
		if !w.enterSequence(c) {
			return
		}
	}
	if ret, ok := c.instr.(*ir.Return); ok && w.Exit != nil {
		var outcome Outcome
		for i, result := range ret.Results[:min(len(ret.Results), len(outcome))] {
			outcome[i] = w.f.truth(result, c.beliefs)
		}
		w.Exit(outcome)
	}
	for i, next := range block.Succs {
		if next.Dominates(block) && w.object.Path.Has(Entry) && !w.fromEntry {
			// The next round is about another entry, so only leaving the loop matters.
			if w.Exit != nil {
				w.Exit(Outcome{})
			}
			continue
		}
		if b, possible := w.f.across(block, i, c.beliefs); possible {
			entry := cursor{instr: next.Instrs[0], beliefs: b}
			if !w.seen[entry] {
				if w.entered[next]++; w.entered[next] > maxBeliefSets {
					entry.beliefs = beliefs{}
				}
				w.push(entry)
			}
		}
	}
}

// enterSequence follows the next sequence of the object at c, and reports whether a path also gets past without one.
func (w *walker) enterSequence(c cursor) bool {
	sequences := w.sequencesAt(c.instr)
	for ; c.sequence < len(sequences); c.sequence++ {
		s := sequences[c.sequence]
		deferred := s.instr != c.instr
		if s.object != w.object || deferred && !Reaches(s.instr, c.instr) {
			continue
		}
		w.follow(s, s.entry, c)
		if !s.optional && (!deferred || Dominates(s.instr, c.instr)) {
			return false
		}
	}
	return true
}

// follow takes the edges of the sequence at c, and goes on from each way out of it that they lead to.
func (w *walker) follow(s *sequence, edges Edges, c cursor) {
	var passed [maxSummary]bool
	var exits []Outcome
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
		next := cursor{c.instr, c.sequence + 1, c.beliefs}
		for i, truth := range outcome {
			if truth != Unknown && call != nil {
				next.beliefs = next.beliefs.with(call.Result(i), truth)
			}
		}
		w.push(next)
	}
}
