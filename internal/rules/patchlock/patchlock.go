// Package patchlock finds merge patches that replace a shared list without carrying a resourceVersion.
package patchlock

import (
	"fmt"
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
		engine.Check(pass, func(pkg *program.Package) {
			writers := findWriters(pkg)
			defects := finding.Defects[cause]{}
			pkg.Each(func(f *program.Func) { check(pass, f, writers, defects) })
		})
	},
}

// A cause is a call to MergeFrom or its kin, with a list that its patch replaces. One lock there serves all callers.
type cause struct {
	made finding.SourcePos
	kind *types.TypeName
	list memory.Path
}

func check(pass *finding.Pass, f *program.Func, writers writers, defects finding.Defects[cause]) {
	for _, obj := range object.Objects(f) {
		for _, write := range object.Select(f, obj, func(e *object.Event) bool { return e.Patch.Type != 0 && !e.Patch.Locked }) {
			checkDiff(pass, f, write, writers, defects)
		}
		for _, upsert := range object.Select(f, obj, func(e *object.Event) bool { return e.API.Patches && e.Direct() }) {
			checkUpsert(pass, f, upsert, writers, defects)
		}
	}
	for _, c := range f.Calls() {
		checkRaw(pass, c)
	}
}

// checkDiff checks a patch that is the difference between the object and a base.
func checkDiff(pass *finding.Pass, f *program.Func, write *object.Event, writers writers, defects finding.Defects[cause]) {
	if slices.Contains(write.Other, write.Object) || copiesItsOwnBase(write) {
		return
	}
	changes := object.Select(f, write.Object, func(e *object.Event) bool {
		// A helper that both changes and patches has been checked by itself.
		return replacesList(e, write) && e.Instr != write.Instr && !isKeptFromBase(f, e, write)
	})
	ends := func(e *object.Event) bool { return e.Refills() || e.MakesBaseOf(write) }
	// One search from all of them mostly shows that none arrives.
	if object.Next(f, changes, func(e *object.Event) bool { return e == write }, ends) == nil || hasVersionInBody(f, write) {
		return
	}
	if changes = object.Leading(f, changes, write, func(_, e *object.Event) bool { return ends(e) }); len(changes) > 0 {
		report(pass, f, write, changes, writers, defects)
	}
}

// checkUpsert checks the callback of CreateOrPatch. The owners that one sets are there from the creation on, and so are in no patch.
func checkUpsert(pass *finding.Pass, f *program.Func, upsert *object.Event, writers writers, defects finding.Defects[cause]) {
	report(pass, f, upsert, object.Select(f, upsert.Object, func(e *object.Event) bool {
		return e.Instr == upsert.Instr && e.Kind == object.Change && !e.Empties && !e.Field.In(kube.OwnerReferences) &&
			slices.ContainsFunc(kube.SharedLists, func(list kube.SharedList) bool { return e.Field.In(list.Field) && list.In(e.Object.Type()) })
	}), writers, defects)
}

// report names the worst of the changes that a patch sends.
func report(pass *finding.Pass, f *program.Func, write *object.Event, changes []*object.Event, writers writers, defects finding.Defects[cause]) {
	var change *object.Event
	var worst replacement
	for _, e := range changes {
		if r := describe(f, write, e, changes, writers); !r.isHarmless() && (change == nil || r.outranks(worst)) {
			change, worst = e, r
		}
	}
	if change == nil {
		return
	}
	level, harm := worst.grade()
	at, when := write.Here(), ""
	if worst.onlyIfLast {
		when = " when it removes the last one,"
	}
	advice, fixer := "patch with", fix(f, write, changes)
	if write.API.Patches {
		advice, fixer = "use CreateOrUpdate, or patch with", rewrite.None("CreateOrPatch takes no lock, and CreateOrUpdate needs the update verb")
	}
	defect := program.SiteSyntax(at).Pos()
	if write.Via != nil && write.Patch.Made.Line != 0 && isKnown(worst.kind) && !f.Package.InTestCode(defect) {
		defect = defects.Of(cause{write.Patch.Made, kube.Named(worst.kind), worst.list}, defect)
	}
	pass.Add(finding.Finding{
		At: program.SiteSyntax(at), Level: max(level, f.Package.Level(at.Pos())), Fix: fixer, Defect: defect,
		Trace: traceOf(f, change, write, worst.rival),
		Message: fmt.Sprintf("this patch replaces all of %s of %s, changed at %s,%s so %s; %s client.MergeFromWithOptimisticLock and retry on a conflict",
			change.Field, f.CallOf(at).ObjectName(), f.Where(f.Package.PosOf(change.Here().Pos()), at), when, harm, advice),
	})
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
	r.computed = r.computed && isKnown(r.kind) &&
		slices.ContainsFunc(memory.Versions(f, r.objects, write.Instr), func(s memory.Provenance) bool { return s.Is(kube.Get) })
	return r
}

func (r replacement) outranks(other replacement) bool {
	level, _ := r.grade()
	otherLevel, _ := other.grade()
	return level < otherLevel
}

func traceOf(f *program.Func, change, write, rival *object.Event) object.Evidence {
	var trace object.Evidence
	if copies := object.Select(f, write.Object, func(e *object.Event) bool { return e.MakesBaseOf(write) }); copies != nil {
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
		return slices.ContainsFunc(object.Events(f, base), func(e *object.Event) bool { return e.Kind == object.FieldCopy && e.Site == change.Site })
	})
}

// copiesItsOwnBase reports whether a helper takes the base and patches, so that no change of its caller is in the patch.
func copiesItsOwnBase(write *object.Event) bool {
	return len(write.Other) == 1 && write.Other[0].Root.Node == ir.Node(write.Instr)
}

// replacesList reports whether a change makes the patch replace a list. Emptying one is meant to take everybody's entries.
func replacesList(change, write *object.Event) bool {
	if change.Kind != object.Change || change.Initial || change.Empties || change.Field.In(kube.Status) != write.API.Status {
		return false
	}
	for _, list := range kube.SharedLists {
		if change.Field.In(list.Field) && list.In(change.Object.Type()) {
			// Removing the last finalizer sends null, which no merge key can save.
			return write.Patch.Type == kube.MergePatch || !list.Keyed || change.Removes && list.Field == kube.Finalizers
		}
	}
	return write.Patch.Type == kube.MergePatch && isInList(change)
}

// hasVersionInBody reports whether object and base may differ in their version, which puts it in the patch and locks it.
func hasVersionInBody(f *program.Func, write *object.Event) bool {
	for _, obj := range append([]memory.Location{write.Object}, write.Other...) {
		if slices.ContainsFunc(object.Events(f, obj), func(e *object.Event) bool { return e.Field.In(kube.ResourceVersion) }) {
			return true
		}
	}
	// It also does if the object is always read or written again after the base was copied.
	isWrite := func(e *object.Event) bool { return e == write }
	if copies := object.Select(f, write.Object, func(e *object.Event) bool { return e.MakesBaseOf(write) }); len(copies) > 0 {
		return object.Next(f, copies, isWrite, (*object.Event).Refills) == nil
	}
	// Or after it was copied from the base.
	made := f.CallOf(write.Object.Root.Node)
	return made != nil && made.In == f && made.Effect.Action == kube.DeepCopies && slices.Equal(memory.Locations(f, made.Args[0]), write.Other) &&
		object.NextAfter(f, made, write.Object, isWrite, (*object.Event).Refills) == nil
}
