package object

import (
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// A graphBuilder joins the sequences of one object into a graph. The edges inside a helper stay as they are, and its exits are led on.
type graphBuilder struct {
	f      *program.Func
	object memory.Location
	steps  []Step
	offset map[*sequence]int // of its events among the steps
	from   map[*ir.BasicBlock]Edges
}

func graphOf(f *program.Func, object memory.Location, slot memory.SummaryLocation, slotOf func(memory.Location) memory.SummaryLocation, isUnsure func(*Event) bool) EventGraph {
	b := &graphBuilder{f: f, object: object, offset: map[*sequence]int{}, from: map[*ir.BasicBlock]Edges{}}
	sequences := timelineOf(f).of(object).sequences
	for _, s := range sequences {
		b.offset[s] = len(b.steps)
		for _, e := range s.events {
			step := Step{Action: e.Action, site: e.Site}
			step.Unsure = step.Unsure || isUnsure(e)
			for _, other := range e.Other {
				step.Other = append(step.Other, slotOf(other))
			}
			b.steps = append(b.steps, step)
		}
	}
	for _, s := range sequences {
		b.connect(s)
	}
	entry := b.explore((*walker).startAtEntry)
	return withoutRepeats(EventGraph{slot, b.steps, entry})
}

func (b *graphBuilder) connect(s *sequence) {
	after := map[paths.Outcome]Edges{}
	for _, e := range s.events {
		var next edgeSet
		for _, i := range e.next.Steps {
			next.steps.Add(b.offset[s] + i)
		}
		for _, outcome := range e.next.Exits {
			if _, known := after[outcome]; !known {
				after[outcome] = b.share(b.explore(func(w *walker) { w.startAfter(s, Edges{Exits: []paths.Outcome{outcome}}) }))
			}
			next.add(after[outcome])
		}
		b.steps[b.offset[s]+e.index].Next = next.edges()
	}
}

// explore returns the events and exits that some paths meet first.
func (b *graphBuilder) explore(start func(*walker)) Edges {
	var found edgeSet
	w := newWalker(b.f, b.object, func(e *Event) bool { found.steps.Add(b.offset[e.run] + e.index); return false })
	w.exit, w.last = func(o paths.Outcome) { found.exits.Add(o) }, nil
	// Where branches meet, all paths that know nothing special go on alike.
	w.joins = func(block *ir.BasicBlock, facts paths.Facts) bool {
		common := paths.FactsAt(b.f, block.Instrs[0])
		if len(block.Preds) < 2 || paths.InCycle(block) || !facts.Within(common) {
			return false
		}
		if _, known := b.from[block]; !known {
			b.from[block] = b.share(b.explore(func(w *walker) { w.search.Add(pathState{At: block.Instrs[0], Facts: common}) }))
		}
		found.add(b.from[block])
		return true
	}
	start(w)
	w.finish()
	return found.edges()
}

// share puts a junction in front of many edges, so that n optional events need n edges and not n².
func (b *graphBuilder) share(edges Edges) Edges {
	const many = 4
	if len(edges.Steps) < many {
		return edges
	}
	b.steps = append(b.steps, Step{Action: Action{Kind: junction}, Next: edges})
	return Edges{Steps: []int{len(b.steps) - 1}}
}

type edgeSet struct {
	steps program.Set[int]
	exits program.Set[paths.Outcome]
}

func (s *edgeSet) add(e Edges) {
	s.steps.Add(e.Steps...)
	s.exits.Add(e.Exits...)
}

func (s *edgeSet) edges() Edges { return Edges{s.steps.List, s.exits.List} }
