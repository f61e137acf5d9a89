// Package patchbase finds patches that are always empty, because their base already holds the change.
package patchbase

import (
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// Rule is the patchbase rule.
var Rule = &finding.Rule{Name: "patchbase", Requires: []*analysis.Analyzer{engine.Analyzer}, Check: engine.EachFunc(check)}

func check(pass *finding.Pass, f *program.Func) {
	for e := range object.All(f) {
		switch {
		case e.Unsure || len(e.Other) != 1:
		case e.Kind == object.Copy:
			checkPartial(pass, f, e)
		case e.Patch.Type != 0 && e.Other[0] == e.Object:
			checkOwnBase(pass, f, e)
		case e.Patch.Type != 0, e.Patch.Helper && f.CallOf(e.Site).Variadic() == nil: // a helper's options add changes
			checkLateCopy(pass, f, e)
		}
	}
}

// checkOwnBase reports a patch whose base is the patched object.
func checkOwnBase(pass *finding.Pass, f *program.Func, write *object.Event) {
	c := f.CallOf(write.Instr)
	// One place stands for all entries of a list, and a helper that does this by itself has been reported.
	if write.Object.Path.Has(memory.Entry) || !write.Direct() && !passesTwice(f, c, write.Object) {
		return
	}
	var trace object.Evidence
	trace.AddPatch(first(pending(f, write)), write, "this changes the object, and so the base", "the patch keeps the object itself as its base here", "the object is compared with itself here")
	engine.Report(pass, f, write.Here(), finding.Finding{Level: alwaysEmpty, Trace: trace, Fix: fix(f, write, nil)},
		"this patch is always empty, because its base is %s itself; take a DeepCopy as the base before changing it", c.ObjectName())
}

// passesTwice reports whether a call gives its callee both the object and a base or patch made from it.
func passesTwice(f *program.Func, c *program.Call, obj memory.Location) bool {
	n := 0
	for _, arg := range c.Operands() {
		if object.DiffCall(f, arg) != nil || slices.Contains(memory.Locations(f, arg), obj) {
			n++
		}
	}
	return n > 1
}

// checkLateCopy reports a patch between an object and its copy, neither of which changes after the copying.
func checkLateCopy(pass *finding.Pass, f *program.Func, write *object.Event) {
	copies := append(object.Copies(f, write.Object, write.Other[0]), object.Copies(f, write.Other[0], write.Object)...)
	if len(copies) != 1 || copies[0].Unsure || copies[0].Instr == write.Instr {
		return
	}
	snapshot := copies[0]
	alters := func(e *object.Event) bool { return e != write && e.Kind != object.Copy }
	if slices.ContainsFunc(object.Since(f, snapshot.Object, write.Instr, snapshot.Is), func(e *object.Event) bool {
		return alters(e) && (e.Instr == snapshot.Instr || paths.Reaches(snapshot.Instr, e.Instr)) && (e.Instr == write.Instr || paths.Reaches(e.Instr, write.Instr))
	}) || object.Any(f, snapshot.Other[0], alters) || mayChangeUnseen(f, snapshot.Instr, write.Instr) {
		return
	}
	var trace object.Evidence
	if change := first(pending(f, snapshot)); change != nil {
		trace.AddEvent(change, "the object is changed here")
	}
	trace.AddEvent(snapshot, "it is copied here")
	trace.AddEvent(write, "the two are still equal here")
	engine.Report(pass, f, write.Here(), finding.Finding{Level: alwaysEmpty, Trace: trace, Fix: fix(f, write, snapshot), Defect: snapshot.Instr.Pos()},
		"this patch is always empty, because nothing changes %s after its base is copied at %s; take the copy before the changes", f.CallOf(write.Here()).ObjectName(), snapshot.Pos)
}

// mayChangeUnseen reports whether code between two instructions could change an object through an alias that is out of sight.
func mayChangeUnseen(f *program.Func, from, to ir.Instruction) bool {
	_, deferred := to.(*ir.Defer)
	between := func(instr ir.Instruction) bool { return paths.Reaches(from, instr) && paths.Reaches(instr, to) }
	return deferred || slices.ContainsFunc(f.Calls(), func(c *program.Call) bool {
		return between(c.Instr) && c.Builtin == "" && c.Effect.Action == 0
	}) || slices.ContainsFunc(memory.Mutations(f), func(m memory.Mutation) bool {
		return between(m.Instr) && slices.ContainsFunc(m.Locations, func(r memory.Location) bool {
			_, isVariable := r.Root.Node.(*ir.Alloc)
			return !isVariable || r.Path.Has(memory.Deref)
		})
	})
}

func first(events []*object.Event) *object.Event {
	if len(events) == 0 {
		return nil
	}
	return events[0]
}

// pending returns the changes that the server has not seen when the event happens.
func pending(f *program.Func, at *object.Event) []*object.Event {
	return object.Pending(f, at, (*object.Event).IsEdit, func(_, e *object.Event) bool { return e.IsRequest() })
}
