// Package patchlock finds merge patches that replace a shared list without carrying a resourceVersion.
package patchlock

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Rule is the patchlock rule.
var Rule = &finding.Rule{Name: "patchlock", Requires: []*analysis.Analyzer{flow.Analyzer}, Check: flow.EachFunc(check)}

func check(pass *finding.Pass, f *flow.Func) {
	for _, object := range f.Objects() {
		for _, write := range f.Select(object, func(e *flow.Event) bool { return e.Patch.Type != 0 && !e.Patch.Locked }) {
			checkDiff(pass, f, write)
		}
	}
	for _, c := range f.Calls() {
		checkRaw(pass, c)
	}
}

// checkDiff checks a patch that is the difference between the object and a base.
func checkDiff(pass *finding.Pass, f *flow.Func, write *flow.Event) {
	if slices.Contains(write.Other, write.Object) || copiesItsOwnBase(write) {
		return
	}
	changes := f.Select(write.Object, func(e *flow.Event) bool {
		// A helper that both changes and patches has been checked by itself.
		_, loses := loss(e, write)
		return loses && e.Instr != write.Instr && !isKeptFromBase(f, e, write)
	})
	ends := func(e *flow.Event) bool { return e.Refills() || e.MakesBaseOf(write) }
	// One search from all of them mostly shows that none arrives.
	if f.Next(changes, func(e *flow.Event) bool { return e == write }, ends) == nil || hasVersionInBody(f, write) {
		return
	}
	if changes = f.Leading(changes, write, func(_, e *flow.Event) bool { return ends(e) }); len(changes) == 0 {
		return
	}
	change := slices.MinFunc(changes, func(a, b *flow.Event) int {
		levelA, _ := loss(a, write)
		levelB, _ := loss(b, write)
		return cmp.Compare(levelA, levelB)
	})
	level, _ := loss(change, write)
	harm := "an entry that another writer adds or removes meanwhile is undone"
	if change.Field.In(kube.Finalizers) {
		harm += ", or, once the object is terminating, makes the server reject the patch"
	}
	at := write.Here()
	if isDoubtful(f, write, change.Field, changes) {
		level = finding.Strict
	}
	pass.Add(finding.Finding{
		At: flow.SiteSyntax(at), Level: max(level, f.Package.Level(at.Pos())), Fix: fix(pass, f, write, changes),
		Message: fmt.Sprintf("this patch replaces all of %s of %s, changed at %s, so %s; "+
			"patch with client.MergeFromWithOptimisticLock and retry on a conflict",
			change.Field, f.CallOf(at).ObjectName(), f.Where(f.Package.PosOf(change.Here().Pos()), at), harm),
	})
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

// loss reports whether a change makes the patch replace a list, and at which level that matters.
func loss(change, write *flow.Event) (finding.Level, bool) {
	if change.Kind != flow.Change || change.Initial || change.Field.In(kube.Status) != write.API.Status {
		return 0, false
	}
	kind := change.Object.Type()
	for _, list := range kube.SharedLists {
		if change.Field.In(list.Field) && list.In(kind) {
			if change.Empties {
				return finding.Strict, true // emptying the list is meant to take everybody's entries
			}
			// Removing the last finalizer sends null, which no merge key can save.
			return finding.Error, write.Patch.Type == kube.MergePatch || !list.Keyed || change.Removes && list.Field == kube.Finalizers
		}
	}
	return finding.Strict, write.Patch.Type == kube.MergePatch && isInList(change)
}

func isInList(change *flow.Event) bool {
	head, _, _ := strings.Cut(string(change.Field), string(flow.Deref+flow.Entry))
	if t := change.Object.Plus(flow.Path(head)).Type(); t != nil {
		list, ok := t.Underlying().(*types.Slice)
		return ok && !types.Identical(list.Elem(), types.Typ[types.Byte])
	}
	return change.Field.In(kube.Conditions)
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
