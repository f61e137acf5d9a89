package flow

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// maxTraces bounds the objects whose events a summary keeps in order.
const maxTraces = 16

// A Trace is the graph of what a function does to one object.
type Trace struct {
	Object Slot
	Steps  []Step
	Entry  Edges
}

// A Step is an event in a trace.
type Step struct {
	Action
	Other []Slot
	Next  Edges
	site  ir.Instruction // known only in its own package
}

// splice adds the events of a callee at its call.
func (t *timeline) splice(c *Call) {
	summary := historyIn(c.callee())
	t.spliceParts(c)
	for i, trace := range summary.Traces {
		objects := c.locate(trace.Object)
		// A result that is one of several objects has a trace for each.
		isOneOfSeveral := slices.ContainsFunc(slices.Concat(summary.Traces[:i], summary.Traces[i+1:]), func(other Trace) bool { return other.Object == trace.Object })
		unsure := len(objects) > 1 || trace.Object.Path.Has(Entry) || isOneOfSeveral
		for _, object := range objects {
			if outer, field, nested := object.Split(); !nested {
				t.add(c.instantiate(trace, object, unsure))
			} else if field == FieldPath(kube.Metadata) { // the callee took the metadata for the object
				t.add(c.instantiate(trace, outer, unsure))
			}
		}
	}
	for _, slot := range summary.Escapes {
		t.addEscape(c, c.locate(slot))
	}
}

// spliceParts adds the changes of a helper that is given a part of an object, such as its labels, and so has no
// trace for it. If the helper is also given the whole, their order is unknown, and they are put first.
func (t *timeline) spliceParts(c *Call) {
	if len(effectsIn(c.callee()).Changes) == 0 {
		return
	}
	var traced []Ref
	for _, trace := range historyIn(c.callee()).Traces {
		for _, place := range c.locate(trace.Object) {
			if object, field, nested := place.Split(); !nested || field == FieldPath(kube.Metadata) {
				traced = append(traced, object)
			}
		}
	}
	for _, changed := range effectsIn(c.callee()).Changes {
		if c.rulesOut(changed.When) {
			continue
		}
		places := c.locate(changed.Slot)
		for _, place := range places {
			object, field, inObject := place.Split()
			hasTrace := slices.Contains(traced, object)
			if inObject && (!hasTrace || c.isPart(changed.Slot.Index)) {
				tidies := changed.Tidies || t.f.isDefault(c.Instr, places)
				t.addOne(c.Instr, object, Action{
					Kind: Change, Field: field, Place: changed.Place, Via: c.before(changed.Via),
					Tidies: tidies, Empties: tidies && changed.Empties, Unsure: len(places) > 1 || hasTrace,
				}, nil)
			}
		}
	}
}

// isPart reports whether the i'th argument lies inside an object, and is more than its metadata.
func (c *Call) isPart(i int) bool {
	return slices.ContainsFunc(c.In.Refs(c.Args[i]), func(r Ref) bool {
		_, field, inObject := r.Split()
		return inObject && field != FieldPath(kube.Metadata)
	})
}

func (c *Call) instantiate(trace Trace, object Ref, unsure bool) *sequence {
	s := &sequence{instr: c.Instr, object: object, entry: trace.Entry}
	// A retry runs its function at least once and returns its error. Of other runners nothing is known.
	keepsOutcome := true
	if _, isGo := c.Instr.(*ir.Go); isGo || c.PassedTo() != nil {
		runner := kube.Runner(0)
		if c.PassedTo() != nil {
			runner = kube.RunnerOf(c.PassedTo().Callee)
		}
		keepsOutcome = runner == kube.RetriesConflicts || runner == kube.RetriesChosen
		s.optional = !keepsOutcome
	}
	edges := func(e Edges) Edges {
		if !keepsOutcome && e.Exits != nil {
			e.Exits = []Outcome{{}}
		}
		return e
	}
	s.entry = edges(s.entry)
	empty := slices.Collect(c.In.emptyAt(c.Instr))
	for _, step := range trace.Steps {
		e := &Event{Action: step.Action, Object: object, Instr: c.Instr, Site: step.site, run: s, next: edges(step.Next)}
		if e.Site == nil {
			e.Site = c.Instr
		}
		e.Unsure = e.Unsure || unsure
		if !c.runsClosure() {
			e.Depth++
		}
		e.Via = c.before(e.Via)
		e.Tidies = e.Tidies || e.Kind == Change && slices.Contains(empty, object.Plus(e.Field))
		for _, slot := range step.Other {
			e.Other = union(e.Other, c.locate(slot)...)
		}
		if e.Patch.Given {
			e.Patch, e.Other = c.In.patchAt(e.Other)
		}
		if e.Result == resultReturned {
			if e.Result = ResultKept; c.PassedTo() == nil {
				e.Result = c.resultUse()
			}
		}
		s.events = append(s.events, e)
	}
	return s
}

func (f *Func) summariseTraces() []Trace {
	returned := map[Ref]int{}
	for ret := range f.Returns() {
		for i, v := range ret.Results {
			for _, r := range f.Refs(v) {
				returned[r] = i
			}
		}
	}
	var locals []Root
	slotOf := func(r Ref) (slot Slot, visible bool) {
		if slot, ok := f.visibleSlot(r); ok {
			return slot, true
		}
		if i, ok := returned[r]; ok && f.Parent == nil {
			return Slot{Kind: resultSlot, Index: i}, true
		}
		if f.Parent != nil {
			_, ok := returned[r]
			return Slot{Kind: outerSlot, Path: r.Path, outer: r.Root}, ok
		}
		return Slot{Kind: localSlot, Path: r.Path}, false
	}
	number := func(r Ref) Slot {
		slot, _ := slotOf(r)
		if slot.Kind == localSlot {
			if !slices.Contains(locals, r.Root) {
				locals = append(locals, r.Root)
			}
			slot.Index = slices.Index(locals, r.Root)
		}
		return slot
	}
	var traces []Trace
	for _, object := range f.Objects() {
		if slot, visible := slotOf(object); visible && len(traces) < maxTraces {
			// Where a write's answer is returned in place of its argument, the caller need not get the object that was written.
			isSuperseded := func(e *Event) bool {
				if e.Kind != Write || e.API.Style != kube.Typed || slot.Kind != resultSlot || f.CallOf(e.Instr) == nil {
					return false
				}
				i, ok := returned[f.CallOf(e.Instr).ResultRef()]
				return ok && i == slot.Index
			}
			traces = append(traces, f.traceOf(object, slot, number, isSuperseded))
		}
	}
	return traces
}

func (f *Func) traceOf(object Ref, slot Slot, slotOf func(Ref) Slot, isUnsure func(*Event) bool) Trace {
	events := f.Events(object)
	trace := Trace{Object: slot}
	stepOf := func(e *Event) Step {
		step := Step{Action: e.Action, site: e.Site}
		step.Unsure = step.Unsure || isUnsure(e)
		for _, other := range e.Other {
			step.Other = append(step.Other, slotOf(other))
		}
		return step
	}
	if len(events) > maxSummary {
		// Too many to keep in order. Callers still learn what may happen, and a walk sees unknown code.
		trace.Entry.Steps = []int{0}
		trace.Steps = []Step{{Action: Action{Kind: Escape}, Next: Edges{Exits: []Outcome{{}}}}}
		for _, e := range events {
			if len(trace.Steps) < maxSummary/2 && !slices.ContainsFunc(trace.Steps, func(s Step) bool {
				return s.Kind == e.Kind && s.Field == e.Field && s.API == e.API
			}) {
				trace.Steps = append(trace.Steps, stepOf(e))
			}
		}
		return trace
	}
	collect := func(edges *Edges) Visitor {
		return Visitor{
			Event: func(e *Event) bool {
				if i := slices.Index(events, e); !slices.Contains(edges.Steps, i) {
					edges.Steps = append(edges.Steps, i)
				}
				return false
			},
			Exit: func(o Outcome) {
				if !slices.Contains(edges.Exits, o) {
					edges.Exits = append(edges.Exits, o)
				}
			},
		}
	}
	f.WalkFromEntry(object, collect(&trace.Entry))
	for _, e := range events {
		step := stepOf(e)
		f.Walk([]*Event{e}, collect(&step.Next))
		trace.Steps = append(trace.Steps, step)
	}
	return trace
}

func (f *Func) summariseEscapes() []Slot {
	var slots []Slot
	for _, e := range f.history().escapes {
		if slot, ok := f.visibleSlot(e.place); ok {
			slots = addSlot(slots, slot)
		}
	}
	return slots
}

// History is the part of a function's summary that is about objects.
type History struct {
	Traces   []Trace
	Escapes  []Slot // memory that it hands to unknown code
	Sends    []SendSummary
	Deletion DeletionTest
}

func (h *History) history() *History { return h }

func historyIn(s AnySummary) *History { return s.(interface{ history() *History }).history() }

// summariseHistory works out what f does to the objects that its callers can see.
func (f *Func) summariseHistory() History {
	return History{f.summariseTraces(), f.summariseEscapes(), f.summariseSends(), f.summariseDeletionTest()}
}

// Portable returns a copy of h without what only its own package can use.
func (h History) Portable() History {
	h.Traces = slices.Clone(h.Traces)
	for i := range h.Traces {
		steps := slices.Clone(h.Traces[i].Steps)
		for j := range steps {
			steps[j].site = nil
		}
		h.Traces[i].Steps = steps
	}
	all := h.Sends
	h.Sends = nil
	for _, send := range all {
		// A write whose error and object both stay inside has been judged here.
		if len(send.From) > 0 || send.Fate.Has(Returned|Flattened) {
			send.site = nil
			h.Sends = append(h.Sends, send)
		}
	}
	return h
}
