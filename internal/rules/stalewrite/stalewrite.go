// Package stalewrite finds objects that are written again with the version that an earlier write made obsolete.
package stalewrite

import (
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// Rule is the stalewrite rule.
var Rule = &finding.Rule{Name: "stalewrite", Requires: []*analysis.Analyzer{engine.Analyzer}, Check: engine.EachFunc(check)}

func check(pass *finding.Pass, f *program.Func) {
	for e := range object.All(f) {
		switch {
		case e.Kind == object.Write && e.API.Style == kube.Typed && e.API.Verb == kube.Update && memory.MayHaveVersion(f, e.Object, e.Instr):
			checkDroppedResult(pass, f, e)
			checkReadBack(pass, f, e)
		case e.Kind == object.Copy && !e.AsBase && !e.Unsure && len(e.Other) == 1:
			checkThrowawayCopy(pass, f, e)
		}
	}
	for _, c := range f.Calls() {
		if body := object.BodyOf(c); body != nil && body.Marshalled() != nil {
			checkWholePatch(pass, f, body)
		}
	}
}

// maxDepth is the helper calls that may lie between the two writes. Further apart, they
// mostly belong to states of the object that exclude each other, which the engine cannot see.
// It is a rule for what to report, and no limit of a search.
const maxDepth = 2

func conflicts(e *object.Event) bool { return e.Kind == object.Write && e.CarriesVersion() }

// refreshes reports whether the object may have the server's version after the event.
func refreshes(e *object.Event) bool {
	return e.Refills() || e.Alters(memory.FieldPath(kube.ResourceVersion))
}

// checkDroppedResult checks a typed client's write, which leaves the old version in its argument.
func checkDroppedResult(pass *finding.Pass, f *program.Func, first *object.Event) {
	for _, second := range object.After(f, first, conflicts, refreshes) {
		if life := object.DeletionAt(f, first.Instr, first.Object); life != 0 && life.Opposite() == object.DeletionAt(f, second.Instr, second.Object) {
			continue // one is for a live object, and one for a deleted one
		}
		if memory.AreExclusive(f, first.Instr, second.Instr) {
			continue
		}
		// If the result is kept, a variable that may hold either object holds the result on this path.
		isSure := !second.Unsure && !first.Unsure
		if second.Instr != first.Instr && (!first.Object.Path.Has(memory.Entry) || shareOperand(f, first, second)) && (isSure || first.Result == object.ResultDropped && !isReassigned(f, first, second)) {
			add(pass, f, first, second, "the result of this write is not kept", keepResult(f, first))
			return
		}
	}
}

// checkWholePatch checks a patch whose body is all of an object, its version included, after a write whose answer was dropped.
func checkWholePatch(pass *finding.Pass, f *program.Func, body *object.Body) {
	encoding := body.Marshalled().Instr
	obj := memory.Locations(f, body.Marshalled().Args[0])[0]
	before := object.Since(f, obj, encoding, conflicts)
	if slices.ContainsFunc(before, func(e *object.Event) bool { return refreshes(e) || !e.IsContent() && e.Kind == object.Change }) || obj.Path.Has(memory.Entry) {
		return
	}
	for _, first := range before {
		if conflicts(first) && first.Result == object.ResultDropped && !first.Unsure && paths.Dominates(first.Instr, encoding) &&
			!slices.Contains(errflow.ConflictsBefore(f, encoding), f.CallOf(first.Instr)) && errflow.UsesOf(f, f.CallOf(first.Instr)) == errflow.Returned &&
			memory.MayHaveVersion(f, obj, first.Instr) {
			add(pass, f, first, body.WriteOf(obj), "the result of this write is not kept", rewrite.None("the patch should hold only what is to change"))
		}
	}
}

// shareOperand tells two writes of one entry of a list from writes of two.
func shareOperand(f *program.Func, first, second *object.Event) bool {
	return slices.ContainsFunc(f.CallOf(first.Instr).Operands(), func(v ir.Value) bool {
		return kube.IsObjectLike(v.Type()) && slices.Contains(f.CallOf(second.Instr).Operands(), v)
	})
}

// isReassigned reports whether the two writes may be given different objects.
func isReassigned(f *program.Func, first, second *object.Event) bool {
	a, b := f.CallOf(first.Instr), f.CallOf(second.Instr)
	return !first.Direct() || !second.Direct() || !slices.Equal(memory.Locations(f, a.Args[a.API.Object]), memory.Locations(f, b.Args[b.API.Object]))
}

// checkThrowawayCopy checks the writes of a copy, whose answers never reach the original.
func checkThrowawayCopy(pass *finding.Pass, f *program.Func, copying *object.Event) {
	for _, first := range object.Events(f, copying.Other[0]) {
		isStored := first.Kind == object.Write && (first.API.Verb == kube.Update || first.API.Verb == kube.Patch || first.API.Verb == kube.Apply)
		if !isStored || !first.Direct() && !onlyWrites(f, first, copying.Object) || first.Unsure || renames(f, first.Object) {
			continue
		}
		for _, second := range object.NextAfter(f, f.CallOf(first.Instr), copying.Object, conflicts, refreshes) {
			if !second.Unsure && !memory.AreExclusive(f, first.Instr, second.Instr) && memory.MayHaveVersion(f, copying.Object, copying.Instr) {
				add(pass, f, first, second, "this writes a copy", keepCopy(f, copying, first))
				return
			}
		}
	}
}

// onlyWrites reports whether the helper that writes a copy can neither tell its caller to stop nor bring the original up to date.
func onlyWrites(f *program.Func, write *object.Event, original memory.Location) bool {
	call, runsAtOnce := write.Instr.(*ir.Call)
	return runsAtOnce && kube.IsError(call.Type()) && write.Depth == 1 &&
		!slices.ContainsFunc(object.At(f, call), func(e *object.Event) bool { return e.Object == original })
}

// renames reports whether a copy may be made into another object, or into a later version of this one.
func renames(f *program.Func, copied memory.Location) bool {
	return object.Any(f, copied, func(e *object.Event) bool {
		return e.Kind == object.Change && !e.IsContent() || e.Kind == object.Write && e.API.Verb == kube.Create
	})
}

// isDoubtful reports whether the second write may well never run, or not find the object: one that was released is gone.
func isDoubtful(f *program.Func, first, second *object.Event) bool {
	return first.Depth+second.Depth > maxDepth || object.Any(f, first.Object, func(e *object.Event) bool {
		return e.Releases() && paths.Dominates(e.Instr, first.Instr)
	})
}

func add(pass *finding.Pass, f *program.Func, first, second *object.Event, cause string, fix rewrite.Fixer) {
	if isDoubtful(f, first, second) {
		return
	}
	level, consequence, trace := grade(f, first, second)
	engine.Report(pass, f, first.Here(), finding.Finding{Level: level, Trace: trace, Fix: fix},
		"%s, so %s still has the old resourceVersion at %s, and that write conflicts %s; go on with the returned object",
		cause, f.CallOf(second.Here()).ObjectName(), second, consequence)
}

func writeSteps(f *program.Func, write *object.Event, note string) []finding.Step {
	steps := []finding.Step{{Pos: write.Pos, Note: note}}
	if call := f.Package.PosOf(write.Here().Pos()); call != write.Pos {
		steps = slices.Insert(steps, 0, finding.Step{Pos: call, Note: "this call leads to a write"})
	}
	return steps
}
