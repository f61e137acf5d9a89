// Package patchlock finds merge patches that replace a shared list without carrying a resourceVersion.
package patchlock

import (
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Rule is the patchlock rule.
var Rule = &finding.Rule{
	Name:     "patchlock",
	Requires: []*analysis.Analyzer{flow.Analyzer},
	Check: func(pass *finding.Pass) {
		flow.Check(pass, func(pkg *flow.Package) {
			writers := findWriters(pkg)
			pkg.Each(func(f *flow.Func) { check(pass, f, writers) })
		})
	},
}

func check(pass *finding.Pass, f *flow.Func, writers writers) {
	for _, object := range f.Objects() {
		for _, write := range f.Select(object, func(e *flow.Event) bool { return e.Patch.Type != 0 && !e.Patch.Locked }) {
			checkDiff(pass, f, write, writers)
		}
	}
	for _, c := range f.Calls() {
		checkRaw(pass, c)
	}
}

// checkDiff checks a patch that is the difference between the object and a base.
func checkDiff(pass *finding.Pass, f *flow.Func, write *flow.Event, writers writers) {
	if slices.Contains(write.Other, write.Object) || copiesItsOwnBase(write) {
		return
	}
	changes := f.Select(write.Object, func(e *flow.Event) bool {
		// A helper that both changes and patches has been checked by itself.
		return replacesList(e, write) && e.Instr != write.Instr && !isKeptFromBase(f, e, write)
	})
	ends := func(e *flow.Event) bool { return e.Refills() || e.MakesBaseOf(write) }
	// One search from all of them mostly shows that none arrives.
	if f.Next(changes, func(e *flow.Event) bool { return e == write }, ends) == nil || hasVersionInBody(f, write) {
		return
	}
	if changes = f.Leading(changes, write, func(_, e *flow.Event) bool { return ends(e) }); len(changes) == 0 {
		return
	}
	var change *flow.Event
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
	pass.Add(finding.Finding{
		At: flow.SiteSyntax(at), Level: max(level, f.Package.Level(at.Pos())), Fix: fix(f, write, changes),
		Trace: traceOf(f, change, write, worst.rival),
		Message: fmt.Sprintf("this patch replaces all of %s of %s, changed at %s,%s so %s; "+
			"patch with client.MergeFromWithOptimisticLock and retry on a conflict",
			change.Field, f.CallOf(at).ObjectName(), f.Where(f.Package.PosOf(change.Here().Pos()), at), when, harm),
	})
}

// describe gathers what the changes that a patch sends show about the list of one of them.
func describe(f *flow.Func, write, change *flow.Event, changes []*flow.Event, writers writers) replacement {
	r := replacement{
		f: f, at: write.Here(), kind: write.Object.Type(), objects: []flow.Ref{write.Object}, list: listOf(change),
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
		slices.ContainsFunc(f.Versions(r.objects, write.Instr), func(s flow.Source) bool { return s.Is(kube.Get) })
	return r
}

func (r replacement) outranks(other replacement) bool {
	level, _ := r.grade()
	otherLevel, _ := other.grade()
	return level < otherLevel
}

func traceOf(f *flow.Func, change, write, rival *flow.Event) flow.Evidence {
	var trace flow.Evidence
	if copies := f.Select(write.Object, func(e *flow.Event) bool { return e.MakesBaseOf(write) }); copies != nil {
		trace.AddEvent(copies[0], "the base is copied here")
	}
	trace.AddPatch(change, write, "the list is changed here", "the patch is made here, with no lock", "the whole list is sent here, with no resourceVersion")
	if rival != nil {
		trace.AddEvent(rival, "another reconciler changes the same list here")
	}
	return trace
}

// isKeptFromBase reports whether a change gives the object the base's own list, which keeps it out of the patch.
func isKeptFromBase(f *flow.Func, change, write *flow.Event) bool {
	return change.Mirrored && slices.ContainsFunc(write.Other, func(base flow.Ref) bool {
		return slices.ContainsFunc(f.Events(base), func(e *flow.Event) bool { return e.Kind == flow.Mirror && e.Site == change.Site })
	})
}

// copiesItsOwnBase reports whether a helper takes the base and patches, so that no change of its caller is in the patch.
func copiesItsOwnBase(write *flow.Event) bool {
	return len(write.Other) == 1 && write.Other[0].Root.Node == ir.Node(write.Instr)
}

// replacesList reports whether a change makes the patch replace a list. Emptying one is meant to take everybody's entries.
func replacesList(change, write *flow.Event) bool {
	if change.Kind != flow.Change || change.Initial || change.Empties || change.Field.In(kube.Status) != write.API.Status {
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
func hasVersionInBody(f *flow.Func, write *flow.Event) bool {
	for _, object := range append([]flow.Ref{write.Object}, write.Other...) {
		if slices.ContainsFunc(f.Events(object), func(e *flow.Event) bool { return e.Field.In(kube.ResourceVersion) }) {
			return true
		}
	}
	// It also does if the object is always read or written again after the base was copied.
	isWrite := func(e *flow.Event) bool { return e == write }
	if copies := f.Select(write.Object, func(e *flow.Event) bool { return e.MakesBaseOf(write) }); len(copies) > 0 {
		return f.Next(copies, isWrite, (*flow.Event).Refills) == nil
	}
	// Or after it was copied from the base.
	made := f.CallOf(write.Object.Root.Node)
	return made != nil && made.In == f && made.Effect.Action == kube.DeepCopies && slices.Equal(f.Refs(made.Args[0]), write.Other) &&
		f.NextAfter(made, write.Object, isWrite, (*flow.Event).Refills) == nil
}
