package object

import (
	"fmt"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// MaxEvents is how many events, with those of its helpers, a summary can hold. A function
// with more is still checked itself, and those that call it are named as not checked.
const MaxEvents = 20_000

// An EventGraph is the graph of what a function does to one object.
type EventGraph struct {
	Object memory.SummaryLocation
	Steps  []Step
	Entry  Edges
}

// A Step is an event in a graph.
type Step struct {
	Action
	Other []memory.SummaryLocation
	Next  Edges
	site  ir.Instruction // known only in its own package
}

// splice adds the events of a callee at its call.
func (t *timeline) splice(c *program.Call) {
	summary := historyIn(c.CalleeSummary())
	if summary.Overflows {
		t.f.GiveUp(fmt.Sprintf("the call at line %d does more than %d things to objects", t.f.Package.PosOf(c.Instr.Pos()).Line, MaxEvents))
	}
	t.spliceParts(c)
	// A result that is one of several objects has a graph for each.
	alternatives := map[memory.SummaryLocation]int{}
	for _, graph := range summary.Graphs {
		alternatives[graph.Object]++
	}
	for _, graph := range summary.Graphs {
		objects := memory.Locate(c, graph.Object)
		unsure := len(objects) > 1 || graph.Object.Path.Has(memory.Entry) || alternatives[graph.Object] > 1
		for _, object := range objects {
			if outer, field, nested := object.Split(); !t.f.IsChecked() {
				return
			} else if !nested {
				t.add(instantiate(c, graph, object, unsure))
			} else if field == memory.FieldPath(kube.Metadata) { // the callee took the metadata for the object
				t.add(instantiate(c, graph, outer, unsure))
			}
		}
	}
	for _, slot := range summary.Escapes {
		t.addEscape(c, memory.Locate(c, slot))
	}
}

// spliceParts adds the changes of a helper that is given a part of an object, such as its labels, and so has no
// graph for it. If the helper is also given the whole, their order is unknown, and they are put first.
func (t *timeline) spliceParts(c *program.Call) {
	if len(memory.EffectsIn(c.CalleeSummary()).Changes) == 0 {
		return
	}
	var traced []memory.Location
	for _, graph := range historyIn(c.CalleeSummary()).Graphs {
		for _, loc := range memory.Locate(c, graph.Object) {
			if object, field, nested := loc.Split(); !nested || field == memory.FieldPath(kube.Metadata) {
				traced = append(traced, object)
			}
		}
	}
	for _, changed := range memory.EffectsIn(c.CalleeSummary()).Changes {
		if paths.RulesOut(c, changed.When) {
			continue
		}
		locs := memory.Locate(c, changed.Location)
		for _, loc := range locs {
			object, field, inObject := loc.Split()
			hasGraph := slices.Contains(traced, object)
			if inObject && (!hasGraph || isPart(c, changed.Location.Index)) {
				normalizes := changed.Normalizes || memory.IsDefault(t.f, c.Instr, locs)
				t.addOne(c.Instr, object, Action{
					Kind: Change, Field: field, Pos: changed.Pos, Via: c.Before(changed.Via),
					Normalizes: normalizes, Empties: normalizes && changed.Empties, Unsure: len(locs) > 1 || hasGraph,
				}, nil)
			}
		}
	}
}

// isPart reports whether the i'th argument lies inside an object, and is more than its metadata.
func isPart(c *program.Call, i int) bool {
	return i < len(c.Args) && slices.ContainsFunc(memory.Locations(c.In, c.Args[i]), func(r memory.Location) bool {
		_, field, inObject := r.Split()
		return inObject && field != memory.FieldPath(kube.Metadata)
	})
}

func instantiate(c *program.Call, graph EventGraph, object memory.Location, unsure bool) *sequence {
	s := &sequence{instr: c.Instr, object: object, entry: graph.Entry}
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
			e.Exits = []paths.Outcome{""}
		}
		return e
	}
	s.entry = edges(s.entry)
	empty := memory.EmptyAt(c.In, c.Instr)
	events := make([]Event, len(graph.Steps))
	for i, step := range graph.Steps {
		e := &events[i]
		*e = Event{Action: step.Action, Object: object, Instr: c.Instr, Site: step.site, run: s, next: edges(step.Next)}
		if e.Site == nil {
			e.Site = c.Instr
		}
		e.Unsure = e.Unsure || unsure
		if !c.RunsClosure() {
			e.Depth++
		}
		e.Via = c.Before(e.Via)
		e.Normalizes = e.Normalizes || e.Kind == Change && slices.Contains(empty, object.Plus(e.Field))
		for _, slot := range step.Other {
			e.Other = memory.Union(e.Other, memory.Locate(c, slot)...)
		}
		if e.Patch.Given {
			e.Patch, e.Other = patchAt(c.In, e.Other)
		}
		if e.Result == resultReturned {
			if e.Result = ResultKept; c.PassedTo() == nil {
				e.Result = resultUse(c)
			}
		}
		s.events = append(s.events, e)
	}
	return s
}

// summariseGraphs returns the graphs of the objects that callers can see, unless they have too many events.
func summariseGraphs(f *program.Func) (graphs []EventGraph, overflows bool) {
	returned := map[memory.Location]int{}
	for ret := range f.Returns() {
		for i, v := range ret.Results {
			for _, r := range memory.Locations(f, v) {
				returned[r] = i
			}
		}
	}
	var locals []memory.Root
	slotOf := func(r memory.Location) (slot memory.SummaryLocation, visible bool) {
		if slot, ok := memory.AsVisible(f, r); ok {
			return slot, true
		}
		if i, ok := returned[r]; ok && f.Parent == nil {
			return memory.SummaryLocation{Kind: memory.InResult, Index: i}, true
		}
		if f.Parent != nil {
			_, ok := returned[r]
			return memory.SummaryLocation{Kind: memory.InOuter, Path: r.Path, Outer: r.Root}, ok
		}
		return memory.SummaryLocation{Kind: memory.InLocal, Path: r.Path}, false
	}
	number := func(r memory.Location) memory.SummaryLocation {
		slot, _ := slotOf(r)
		if slot.Kind == memory.InLocal {
			if !slices.Contains(locals, r.Root) {
				locals = append(locals, r.Root)
			}
			slot.Index = slices.Index(locals, r.Root)
		}
		return slot
	}
	size := 0
	for _, object := range Objects(f) {
		if _, visible := slotOf(object); visible {
			size += len(Events(f, object))
		}
	}
	if size > MaxEvents {
		return nil, true
	}
	for _, object := range Objects(f) {
		if slot, visible := slotOf(object); visible {
			// Where a write's answer is returned in place of its argument, the caller need not get the object that was written.
			isSuperseded := func(e *Event) bool {
				if e.Kind != Write || e.API.Style != kube.Typed || slot.Kind != memory.InResult || f.CallOf(e.Instr) == nil {
					return false
				}
				i, ok := returned[memory.ResultOf(f.CallOf(e.Instr))]
				return ok && i == slot.Index
			}
			graphs = append(graphs, graphOf(f, object, slot, number, isSuperseded))
		}
	}
	return graphs, false
}

func summariseEscapes(f *program.Func) []memory.SummaryLocation {
	var slots program.Set[memory.SummaryLocation]
	for _, e := range timelineOf(f).escapes {
		if slot, ok := memory.AsVisible(f, e.location); ok {
			slots.Add(slot)
		}
	}
	return slots.List
}

// History is the part of a function's summary that is about objects.
type History struct {
	Graphs    []EventGraph
	Overflows bool                     // the graphs are missing, see [MaxEvents]
	Escapes   []memory.SummaryLocation // memory that it hands to unknown code
	Writes    []WriteSummary
	Deletion  DeletionTest
}

func (h *History) history() *History { return h }

func historyIn(s program.Summary) *History { return s.(interface{ history() *History }).history() }

// Summarise works out what f does to the objects that its callers can see.
func Summarise(f *program.Func) History {
	graphs, overflows := summariseGraphs(f)
	return History{graphs, overflows, summariseEscapes(f), summariseWrites(f), summariseDeletionTest(f)}
}

// Portable returns a copy of h without what only its own package can use.
func (h History) Portable() History {
	h.Graphs = slices.Clone(h.Graphs)
	for i := range h.Graphs {
		steps := slices.Clone(h.Graphs[i].Steps)
		for j := range steps {
			steps[j].site = nil
		}
		h.Graphs[i].Steps = steps
	}
	all := h.Writes
	h.Writes = nil
	for _, write := range all {
		// A write whose error and object both stay inside has been judged here.
		if len(write.From) > 0 || write.Uses.Has(errflow.Returned|errflow.CauseLost) {
			write.site = nil
			h.Writes = append(h.Writes, write)
		}
	}
	return h
}
