package object

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// Next returns the events for which found is true that can follow one of from, which all concern one object, on a path
// with no event for which ends is true. A path also ends at what it finds. It goes through helpers as if they were
// inlined, and takes each write to succeed.
func Next(f *program.Func, from []*Event, found, ends func(*Event) bool) []*Event {
	if len(from) == 0 {
		return nil
	}
	return find(f, from[0].Object, found, ends, func(w *walker) { w.startAfterEach(from) })
}

// NextAfter is like [Next] for the paths that start when a call has succeeded.
func NextAfter(f *program.Func, c *program.Call, object memory.Location, found, ends func(*Event) bool) []*Event {
	return find(f, object, found, ends, func(w *walker) {
		w.follow(&sequence{}, Edges{Exits: []paths.Outcome{success(c)}}, pathState{At: c.Instr, Facts: paths.FactsAt(f, c.Instr), Data: len(w.sequencesAt(c.Instr))})
	})
}

// First is like [Next] for the paths from the start of f.
func First(f *program.Func, object memory.Location, found, ends func(*Event) bool) []*Event {
	return find(f, object, found, ends, (*walker).startAtEntry)
}

func find(f *program.Func, object memory.Location, found, ends func(*Event) bool, start func(*walker)) []*Event {
	if !slices.ContainsFunc(Events(f, object), found) {
		return nil
	}
	var result program.Set[*Event]
	w := newWalker(f, object, func(e *Event) bool {
		if found(e) {
			result.Add(e)
			return false
		}
		return !ends(e)
	})
	start(w)
	w.finish()
	return result.List
}
