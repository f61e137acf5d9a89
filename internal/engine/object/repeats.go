package object

import (
	"fmt"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// An eventSort is what events have in common that differ only in where they happen. L is the type of their locations.
type eventSort[L comparable] struct {
	action Action
	other  L
	rest   string
}

func sortOf[L comparable](a Action, others []L) (s eventSort[L]) {
	if a.Callback != nil {
		s.rest = fmt.Sprintf("%#v", *a.Callback)
	}
	if len(others) > 0 {
		s.other = others[0]
	}
	a.Pos, a.Patch.Made, a.Via, a.Callback, a.Depth = finding.SourcePos{}, finding.SourcePos{}, nil, nil, 0
	s.action = a
	return s
}

func (e *Event) sort() eventSort[memory.Location] { return sortOf(e.Action, e.Other) }

// A summary leaves out the repeats among the events that lie farDepth calls away or more, or each function of a chain of calls would
// copy all that follow it. The first and the last event of each sort stay, and so does each series of sameSteps sorts.
const farDepth, sameSteps = 8, 8

// withoutRepeats shortens the stretches of a graph that have no branches.
func withoutRepeats(g EventGraph) EventGraph {
	if !slices.ContainsFunc(g.Steps, func(s Step) bool { return s.Depth >= farDepth }) {
		return g
	}
	edges := []*Edges{&g.Entry}
	for i := range g.Steps {
		edges = append(edges, &g.Steps[i].Next)
	}
	ways, isInner := make([]int, len(g.Steps)), make([]bool, len(g.Steps)) // into each step
	for _, e := range edges {
		for _, i := range e.Steps {
			ways[i]++
			isInner[i] = ways[i] == 1 && len(e.Steps) == 1 && e != &g.Entry
		}
	}
	isRepeat := make([]bool, len(g.Steps))
	for i := range g.Steps {
		stretch := []int{i}
		for next := g.Steps[i].Next.Steps; !isInner[i] && len(next) == 1 && isInner[next[0]]; next = g.Steps[next[0]].Next.Steps {
			stretch = append(stretch, next[0])
		}
		if len(stretch) > sameSteps {
			bypassRepeats(g.Steps, stretch, isRepeat)
		}
	}
	var kept []Step
	index := make([]int, len(g.Steps))
	for i := range g.Steps {
		if index[i] = len(kept); !isRepeat[i] {
			kept = append(kept, g.Steps[i])
		}
	}
	renumbered := func(e Edges) Edges {
		e.Steps = slices.Clone(e.Steps)
		for k, i := range e.Steps {
			e.Steps[k] = index[i]
		}
		return e
	}
	for i := range kept {
		kept[i].Next = renumbered(kept[i].Next)
	}
	return EventGraph{g.Object, kept, renumbered(g.Entry)}
}

// bypassRepeats marks the steps of a stretch that only lead from a series of sorts to the same series again, and takes the edges past them.
func bypassRepeats(steps []Step, stretch []int, isRepeat []bool) {
	var sorts []int // each is the position of the first step of its sort
	first, last := map[eventSort[memory.SummaryLocation]]int{}, map[int]int{}
	for n, i := range stretch {
		sort := sortOf(steps[i].Action, steps[i].Other)
		sort.rest += fmt.Sprintf("%q", steps[i].Next.Exits)
		if _, known := first[sort]; !known {
			first[sort] = n
		}
		sorts, last[first[sort]] = append(sorts, first[sort]), n
	}
	var since int                    // no step up to this one may go
	ends := map[[sameSteps]int]int{} // where each series ended first
	for n, i := range stretch {
		if steps[i].Depth < farDepth || sorts[n] == n || last[sorts[n]] == n {
			since = n
		}
		if n+1 < sameSteps {
			continue
		}
		series := [sameSteps]int(sorts[n+1-sameSteps : n+1])
		if end, known := ends[series]; !known || end < since || isRepeat[stretch[end]] {
			ends[series] = n
		} else {
			for from := &steps[stretch[end]]; !isRepeat[i]; {
				repeat := from.Next.Steps[0]
				from.Next, isRepeat[repeat] = steps[repeat].Next, true
			}
		}
	}
}
