package lostwrite

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// checkReadBack reports a field that is put back, after a request has overwritten it, from an alias of the same object.
// That shows that the field was to outlast the request, also where its change is out of sight.
func (c checker) checkReadBack(request *object.Event) bool {
	if !request.Refills() {
		return false
	}
	for _, restore := range c.leftBy(request, c.selfAssignments) {
		setAgain := func(e *object.Event) bool { return e.Refills() || c.setsAgain(e, restore) }
		if object.After(c.f, request, restore.Is, setAgain) == nil {
			continue
		}
		writes := object.After(c.f, restore, func(e *object.Event) bool { return c.sends(e, restore) }, setAgain)
		if writes == nil {
			continue
		}
		var trace object.Evidence
		trace.AddEvent(request, "the answer overwrites the object here")
		trace.AddEvent(restore, "both sides are the same field of that object")
		trace.AddEvent(writes[0], "this write sends what the answer held")
		engine.Report(c.pass, c.f, request.Site, finding.Finding{Level: finding.Warning, Trace: trace, Fix: rewrite.None("only the author knows where the change is meant to be stored")},
			"the answer to this call overwrites %s of %s, and %s only assigns that field to itself, so the write at %s goes without any earlier change of it; save a copy before the call",
			restore.Field, c.f.CallOf(request.Site).ObjectName(), restore, writes[0])
		return true
	}
	return false
}

// assignsItself reports whether an event stores in a field what it has just loaded from there.
func (c checker) assignsItself(e *object.Event) bool {
	store, ok := e.Instr.(*ir.Store)
	if !ok || e.Kind != object.Change || e.Field == "" || e.Unsure {
		return false
	}
	load, ok := store.Val.(*ir.Load)
	if !ok || load.Block() != store.Block() {
		return false
	}
	// One place stands for all entries of a list, and for all the objects that a loop makes.
	places := memory.Locations(c.f, store.Addr)
	if len(places) != 1 || !slices.Equal(places, memory.Locations(c.f, load.X)) || places[0].Path.Has(memory.Entry) || paths.InCycle(store.Block()) {
		return false
	}
	return !slices.ContainsFunc(store.Block().Instrs, func(between ir.Instruction) bool {
		_, isStore := between.(*ir.Store)
		return load.ID() < between.ID() && between.ID() < store.ID() && (isStore || c.f.CallOf(between) != nil)
	})
}

// setsAgain reports whether an event may give the field of a change a value of the program's.
func (c checker) setsAgain(e, change *object.Event) bool {
	return e.Alters(change.Field) && !c.assignsItself(e)
}
