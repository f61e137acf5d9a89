package object

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// A call through an interface or a field may run one of several functions, and which one is unknown. What they all do
// alike, and in the same order, are ordinary events. What only some do may happen, and so is an [Escape] of that field.

// runsOneOfSeveral reports whether all functions that c may run are in sight, and none leaves an argument under another name.
func runsOneOfSeveral(c *program.Call) bool {
	return c.HasOnlyAlternatives() && !slices.ContainsFunc(c.Alternatives(), func(alternative *program.Call) bool {
		return slices.ContainsFunc(memory.EffectsIn(alternative.Summary).Transfers, func(t memory.Transfer) bool {
			return t.From.Kind == memory.InParam && t.Sharing != memory.Deep
		})
	})
}

func (t *timeline) spliceAlternatives(c *program.Call) {
	var runs []*timeline
	var objects program.Set[memory.Location]
	for _, alternative := range c.Alternatives() {
		run := newTimeline(t.f)
		run.splice(alternative)
		objects.Add(run.objects...)
		runs, t.escapes = append(runs, run), append(t.escapes, run.escapes...)
		if runsUnknownFunction(alternative) {
			t.callbacks = append(t.callbacks, c)
		}
	}
	for _, object := range objects.List {
		if s := commonSequence(c, object, runs); s != nil {
			t.add(s)
			continue
		}
		var fields program.Set[memory.Path]
		for _, run := range runs {
			for _, e := range run.of(object).events {
				fields.Add(e.Field)
			}
		}
		for _, field := range fields.List {
			t.addOne(c.Instr, object, Action{Kind: Escape, Field: field}, nil)
		}
	}
}

// commonSequence returns the events that all runs have, with an Escape between them for each other one. It is nil if there are none, or their order differs.
func commonSequence(c *program.Call, object memory.Location, runs []*timeline) *sequence {
	count := map[eventSort[memory.Location]]int{} // of the first runs, which all have it
	for i, run := range runs {
		for _, e := range run.of(object).events {
			if !e.Direct() && count[e.sort()] == i {
				count[e.sort()]++
			}
		}
	}
	var common []*Event
	var ways []Edges // from the entry, and from each common event
	var between []program.Set[memory.Path]
	for n, run := range runs {
		all := run.of(object).events
		own := slices.DeleteFunc(slices.Clone(all), func(e *Event) bool { return e.Direct() || count[e.sort()] < len(runs) })
		if n == 0 {
			common, between = own, make([]program.Set[memory.Path], 1+len(own))
		}
		if len(own) == 0 || !slices.EqualFunc(own, common, func(a, b *Event) bool { return a.sort() == b.sort() && a.run == own[0].run }) {
			return nil
		}
		for _, e := range all {
			if e.run != own[0].run {
				between[0].Add(e.Field)
			}
		}
		if next := waysAmong(c.In, own, between); n == 0 {
			ways = next
		} else if !slices.EqualFunc(ways, next, func(a, b Edges) bool {
			return slices.Equal(a.Steps, b.Steps) && slices.Equal(successes(c, a.Exits), successes(c, b.Exits))
		}) {
			return nil
		}
	}
	s := &sequence{instr: c.Instr, object: object, events: common}
	for i := range ways {
		for _, field := range between[i].List {
			s.events = append(s.events, &Event{Action: Action{Kind: Escape, Field: field, Pos: c.In.Package.PosOf(c.Instr.Pos()), Depth: 1}, next: ways[i]})
			ways[i] = Edges{Steps: []int{len(s.events) - 1}}
		}
	}
	s.entry = ways[0]
	for i, e := range s.events {
		e.Object, e.Instr, e.Site, e.run = object, c.Instr, c.Instr, s // a finding belongs to no one implementation
		if i < len(common) {
			e.next = ways[1+i]
		}
	}
	return s
}

// waysAmong returns the edges from the entry of a sequence, and from each of some of its events, to the next of those. It adds the fields of the events that each passes.
func waysAmong(f *program.Func, events []*Event, passed []program.Set[memory.Path]) []Edges {
	s, rank := events[0].run, map[*Event]int{}
	ways := []Edges{s.entry}
	for i, e := range events {
		ways, rank[e] = append(ways, e.next), i
	}
	for i := range ways {
		var next []int
		exits := s.exitsAfter(f, ways[i], func(e *Event) bool {
			n, isAmong := rank[e]
			if isAmong {
				next = append(next, n)
			} else if e.Kind != junction {
				passed[i].Add(e.Field)
			}
			return !isAmong
		})
		slices.Sort(next)
		ways[i] = Edges{next, exits}
	}
	return ways
}

// successes returns what the other results are on the ways out of c that need not be a failure.
func successes(c *program.Call, exits []paths.Outcome) (results []paths.Outcome) {
	err := program.ErrorIndex(c.Signature())
	for _, exit := range exits {
		var others paths.Outcome
		for i := range len(exit) {
			if i != err {
				others = others.With(i, paths.Zeroness(exit[i]))
			}
		}
		if err < 0 || len(exit) <= err || paths.Zeroness(exit[err]) != paths.NonZero {
			results = append(results, others)
		}
	}
	slices.Sort(results)
	return slices.Compact(results)
}
