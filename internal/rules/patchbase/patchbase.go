// Package patchbase finds patches that are always empty, because their base already holds the change.
package patchbase

import (
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// Rule is the patchbase rule.
var Rule = &finding.Rule{Name: "patchbase", Requires: []*analysis.Analyzer{flow.Analyzer}, Check: flow.EachFunc(check)}

func check(pass *finding.Pass, f *flow.Func) {
	for _, object := range f.Objects() {
		for _, e := range f.Events(object) {
			switch {
			case e.Unsure || len(e.Other) != 1:
			case e.Kind == flow.Copy:
				checkPartial(pass, f, e)
			case e.Patch.Type != 0 && e.Other[0] == object:
				checkOwnBase(pass, f, e)
			case e.Patch.Type != 0, e.Patch.Helper && f.CallOf(e.Site).Variadic() == nil: // a helper's options add changes
				checkLateCopy(pass, f, e)
			}
		}
	}
}

// checkOwnBase reports a patch whose base is the patched object.
func checkOwnBase(pass *finding.Pass, f *flow.Func, write *flow.Event) {
	c := f.CallOf(write.Instr)
	// One place stands for all entries of a list, and a helper that does this by itself has been reported.
	if write.Object.Path.Has(flow.Entry) || !write.Direct() && !passesTwice(f, c, write.Object) {
		return
	}
	var trace flow.Evidence
	trace.AddPatch(first(pending(f, write)), write, "this changes the object, and so the base", "the patch keeps the object itself as its base here", "the object is compared with itself here")
	pass.Add(finding.Finding{
		At: flow.SiteSyntax(write.Here()), Level: max(alwaysEmpty, f.Package.Level(c.Instr.Pos())), Fix: fix(f, write, nil),
		Trace:   trace,
		Message: fmt.Sprintf("this patch is always empty, because its base is %s itself; take a DeepCopy as the base before changing it", c.ObjectName()),
	})
}

// passesTwice reports whether a call gives its callee both the object and a base or patch made from it.
func passesTwice(f *flow.Func, c *flow.Call, object flow.Ref) bool {
	n := 0
	for _, arg := range c.Operands() {
		if f.DiffCall(arg) != nil || slices.Contains(f.Refs(arg), object) {
			n++
		}
	}
	return n > 1
}

// checkLateCopy reports a patch between an object and its copy, neither of which changes after the copying.
func checkLateCopy(pass *finding.Pass, f *flow.Func, write *flow.Event) {
	original, copied := write.Object, write.Other[0]
	copies := f.Select(original, func(e *flow.Event) bool { return e.MakesBaseOf(write) })
	if len(copies) == 0 {
		original, copied = copied, original
		copies = f.Select(original, func(e *flow.Event) bool { return e.Kind == flow.Copy && e.Other[0] == copied })
	}
	if len(copies) != 1 || copies[0].Unsure || copies[0].Instr == write.Instr {
		return
	}
	snapshot := copies[0]
	alters := func(e *flow.Event) bool { return e != write && e.Kind != flow.Copy }
	if slices.ContainsFunc(f.Events(original), func(e *flow.Event) bool {
		return alters(e) && (e.Instr == snapshot.Instr || flow.Reaches(snapshot.Instr, e.Instr)) && (e.Instr == write.Instr || flow.Reaches(e.Instr, write.Instr))
	}) || slices.ContainsFunc(f.Events(copied), alters) ||
		mayChangeUnseen(f, snapshot.Instr, write.Instr) {
		return
	}
	var trace flow.Evidence
	if change := first(pending(f, snapshot)); change != nil {
		trace.AddEvent(change, "the object is changed here")
	}
	trace.AddEvent(snapshot, "it is copied here")
	trace.AddEvent(write, "the two are still equal here")
	at := write.Here()
	pass.Add(finding.Finding{
		At: flow.SiteSyntax(at), Level: max(alwaysEmpty, f.Package.Level(at.Pos())), Defect: snapshot.Instr.Pos(), Fix: fix(f, write, snapshot),
		Trace: trace,
		Message: fmt.Sprintf("this patch is always empty, because nothing changes %s after its base is copied at %s; take the copy before the changes",
			f.CallOf(at).ObjectName(), f.Where(snapshot.Place, at)),
	})
}

// mayChangeUnseen reports whether code between two instructions could change an object through an alias that is out of sight.
func mayChangeUnseen(f *flow.Func, from, to ir.Instruction) bool {
	_, deferred := to.(*ir.Defer)
	between := func(instr ir.Instruction) bool { return flow.Reaches(from, instr) && flow.Reaches(instr, to) }
	return deferred || slices.ContainsFunc(f.Calls(), func(c *flow.Call) bool {
		return between(c.Instr) && c.Builtin == "" && c.Effect.Action == 0
	}) || slices.ContainsFunc(f.Mutations(), func(m flow.Mutation) bool {
		return between(m.Instr) && slices.ContainsFunc(m.Places, func(r flow.Ref) bool {
			_, isVariable := r.Root.Node.(*ir.Alloc)
			return !isVariable || r.Path.Has(flow.Deref)
		})
	})
}

func first(events []*flow.Event) *flow.Event {
	if len(events) == 0 {
		return nil
	}
	return events[0]
}

// pending returns the changes that the server has not seen when the event happens.
func pending(f *flow.Func, at *flow.Event) []*flow.Event {
	changes := f.Select(at.Object, func(e *flow.Event) bool { return e.Kind == flow.Change && e.IsContent() && !e.Initial })
	return f.Leading(changes, at, func(_, e *flow.Event) bool { return e.Kind == flow.Write || e.Kind == flow.Read })
}
