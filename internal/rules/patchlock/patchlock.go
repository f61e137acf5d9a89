// Package patchlock finds merge patches that replace a shared list without carrying a resourceVersion.
package patchlock

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// Rule is the patchlock rule.
var Rule = &finding.Rule{
	Name:     "patchlock",
	Requires: []*analysis.Analyzer{engine.Analyzer},
	Check: func(pass *finding.Pass) {
		engine.Check(pass, func(pkg *program.Package) { pkg.Each(checker{pass, findWriters(pkg), finding.Defects[cause]{}}.check) })
	},
}

// A checker checks one package.
type checker struct {
	pass    *finding.Pass
	writers writers
	defects finding.Defects[cause]
}

// A cause is a call to MergeFrom or its kin, with a list that its patch replaces. One lock there serves all callers.
type cause struct {
	made finding.SourcePos
	kind *types.TypeName
	list memory.Path
}

func (p checker) check(f *program.Func) {
	const withLock = "patch with client.MergeFromWithOptimisticLock"
	for write := range object.All(f) {
		switch {
		case write.Patch.Type != 0 && !write.Patch.Locked:
			changes := replacedBy(f, write)
			p.report(f, write, changes, withLock, fix(f, write, changes))
		case write.API.Patches && write.Direct():
			// The owners that the callback of CreateOrPatch sets are there from the creation on, and so are in no patch.
			p.report(f, write, slices.DeleteFunc(slices.Clone(object.At(f, write.Instr)), func(e *object.Event) bool {
				return e.Object != write.Object || e.Kind != object.Change || e.Empties || e.Field.In(kube.OwnerReferences) || e.SharedList() == nil
			}), "use CreateOrUpdate, or "+withLock, rewrite.None("CreateOrPatch takes no lock, and CreateOrUpdate needs the update verb"))
		}
	}
	for _, c := range f.Calls() {
		if body := object.BodyOf(c); body != nil && !body.MayHaveVersion() {
			p.checkRaw(body)
			p.checkDifference(body)
		}
	}
}

// replacedBy returns the changes by which the difference between an object and its base replaces a list, with no version.
func replacedBy(f *program.Func, write *object.Event) []*object.Event {
	// If a helper takes the base and patches, no change of its caller is in the patch.
	if slices.Contains(write.Other, write.Object) || len(write.Other) == 1 && write.Other[0].Root.Node == ir.Node(write.Instr) {
		return nil
	}
	changes := object.Pending(f, write, func(e *object.Event) bool {
		// A helper that both changes and patches has been checked by itself.
		return replacesList(e, write) && e.Instr != write.Instr && !isKeptFromBase(f, e, write)
	}, func(_, e *object.Event) bool { return e.MakesBaseOf(write) })
	if changes == nil || hasVersionInBody(f, write) {
		return nil
	}
	return changes
}

// report names the worst of the changes that a patch sends.
func (p checker) report(f *program.Func, write *object.Event, changes []*object.Event, advice string, fixer rewrite.Fixer) {
	var change *object.Event
	var worst replacement
	var level finding.Level
	var harm string
	for _, e := range changes {
		r := describe(f, write, e, changes, p.writers)
		if l, h := r.grade(); !r.isHarmless() && (change == nil || l < level) {
			change, worst, level, harm = e, r, l, h
		}
	}
	if change == nil {
		return
	}
	at, when := write.Here(), ""
	if worst.onlyIfLast {
		when = " when it removes the last one,"
	}
	defect := program.SiteSyntax(at).Pos()
	if write.Via != nil && write.Patch.Made.Line != 0 && kube.IsTypedObject(worst.kind) && !f.Package.InTestCode(defect) {
		defect = p.defects.Of(cause{write.Patch.Made, kube.Named(worst.kind), worst.list}, defect)
	}
	engine.Report(p.pass, f, at, finding.Finding{Level: level, Fix: fixer, Defect: defect, Trace: traceOf(f, change, write, worst.rival)},
		"this patch replaces all of %s of %s, changed at %s,%s so %s; %s and retry on a conflict",
		change.Field, f.CallOf(at).ObjectName(), change, when, harm, advice)
}

// describe gathers what the changes that a patch sends show about the list of one of them.
func describe(f *program.Func, write, change *object.Event, changes []*object.Event, writers writers) replacement {
	r := replacement{
		f: f, at: write.Here(), kind: write.Object.Type(), objects: []memory.Location{write.Object}, list: listOf(change),
		onlyRemoves: true, justCreated: isJustCreated(f, write), rival: writers.rivalOf(f, change),
	}
	r.onlyIfLast = write.Patch.Type == kube.StrategicPatch && r.list.In(kube.Finalizers)
	for _, e := range changes {
		if listOf(e) == r.list {
			r.onlyRemoves = r.onlyRemoves && e.Removes
			r.literal = r.literal || e.Field == r.list && startsAfresh(f, e)
			r.kindsOwn = r.kindsOwn || isKindsOwnName(f, e)
			r.computed = r.computed || hasComputedName(f, e)
		}
	}
	// A helper that is handed both the object and the name mostly serves one reconciler.
	r.computed = r.computed && kube.IsTypedObject(r.kind) &&
		slices.ContainsFunc(memory.Versions(f, r.objects, write.Instr), func(s memory.Provenance) bool { return s.Is(kube.Get) })
	return r
}

func traceOf(f *program.Func, change, write, rival *object.Event) object.Evidence {
	var trace object.Evidence
	if copies := object.Copies(f, write.Object, write.Other...); copies != nil {
		trace.AddEvent(copies[0], "the base is copied here")
	}
	trace.AddPatch(change, write, "the list is changed here", "the patch is made here, with no lock", "the whole list is sent here, with no resourceVersion")
	if rival != nil {
		trace.AddEvent(rival, "another reconciler changes the same list here")
	}
	return trace
}

// isKeptFromBase reports whether a change gives the object the base's own list, which keeps it out of the patch.
func isKeptFromBase(f *program.Func, change, write *object.Event) bool {
	return change.Copied && slices.ContainsFunc(write.Other, func(base memory.Location) bool {
		return object.Any(f, base, func(e *object.Event) bool { return e.Kind == object.FieldCopy && e.Site == change.Site })
	})
}

// replacesList reports whether a change makes the patch replace a list. Emptying one is meant to take everybody's entries.
func replacesList(change, write *object.Event) bool {
	if change.Kind != object.Change || change.Initial || change.Empties || change.Field.In(kube.Status) != write.API.Status {
		return false
	}
	if list := change.SharedList(); list != nil {
		// Removing the last finalizer sends null, which no merge key can save.
		return write.Patch.Type == kube.MergePatch || !list.Keyed || change.Removes && list.Field == kube.Finalizers
	}
	return write.Patch.Type == kube.MergePatch && isInList(change)
}

// hasVersionInBody reports whether object and base may differ in their version, which puts it in the patch and locks it.
func hasVersionInBody(f *program.Func, write *object.Event) bool {
	for _, obj := range append([]memory.Location{write.Object}, write.Other...) {
		if object.Touches(f, obj, kube.ResourceVersion) {
			return true
		}
	}
	// It also does if the object is always read or written again after the base was copied.
	if copies := object.Copies(f, write.Object, write.Other...); len(copies) > 0 {
		return object.Next(f, copies, write.Is, (*object.Event).Refills) == nil
	}
	// Or after it was copied from the base.
	made := f.CallOf(write.Object.Root.Node)
	return made != nil && made.In == f && made.Effect.Action == kube.DeepCopies && slices.Equal(memory.Locations(f, made.Args[0]), write.Other) &&
		object.NextAfter(f, made, write.Object, write.Is, (*object.Event).Refills) == nil
}
