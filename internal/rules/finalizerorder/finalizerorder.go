// Package finalizerorder finds finalizers that come off too early, come back, or can never come off.
package finalizerorder

import (
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// Rule is the finalizerorder rule.
var Rule = &finding.Rule{
	Name:      "finalizerorder",
	Requires:  []*analysis.Analyzer{engine.Analyzer},
	FactTypes: []analysis.Fact{new(digest)},
	Check:     func(pass *finding.Pass) { engine.Check(pass, func(pkg *program.Package) { check(pass, pkg) }) },
}

type checker struct {
	pass    *finding.Pass
	digests *engine.Digests[*digest]
}

func check(pass *finding.Pass, pkg *program.Package) {
	k := &checker{pass: pass}
	k.digests = engine.NewDigests(pass.Pass, k.digest)
	pkg.Each(func(f *program.Func) {
		for _, obj := range object.Objects(f) {
			for _, removal := range k.editing(f, obj, removes, clears) {
				k.checkCleanUp(f, removal)
				k.checkReturn(f, removal)
			}
		}
		if subject, ok := controller.SubjectOf(f); ok {
			k.checkClearing(f, subject.Object)
			k.checkStart(f, subject.Object, new(program.Set[*program.Func]))
		}
	})
	k.digests.Export(pkg)
}

func (k *checker) report(f *program.Func, at ir.Instruction, level finding.Level, trace object.Evidence, fix rewrite.Fixer, message string, places ...finding.SourcePos) {
	var args []any
	for _, place := range places {
		args = append(args, f.Where(place, at))
	}
	k.pass.Add(finding.Finding{At: program.SiteSyntax(at), Level: max(level, f.Package.Level(at.Pos())), Trace: trace, Fix: fix, Message: fmt.Sprintf(message, args...)})
}

// storesOf returns the writes that can store a change of the finalizers before anything else changes them.
func storesOf(f *program.Func, change *object.Event) []*object.Event {
	return object.Next(f, []*object.Event{change}, storesFinalizers, func(e *object.Event) bool {
		return e.Refills() || e.Kind == object.Change && e.Field.Overlaps(change.Field)
	})
}

func storesFinalizers(e *object.Event) bool {
	return e.Kind == object.Write && !e.API.Status && !e.API.Subresource && (e.API.Verb == kube.Update || e.API.Verb == kube.Patch || e.Patch.Helper)
}

// checkClearing finds a reconciler that takes all finalizers off. One that adds none to a kind of another project is there to let stuck objects go.
func (k *checker) checkClearing(f *program.Func, own memory.Location) {
	isOwnKind := own.Type() != nil && kube.Named(own.Type()) != nil && f.Package.IsOwn(kube.Named(own.Type()).Pkg())
	for _, clearing := range k.editing(f, own, clears) {
		if writes := storesOf(f, clearing); len(writes) > 0 && (isOwnKind || len(k.editing(f, own, adds)) > 0) {
			var trace object.Evidence
			trace.AddEvent(clearing, "the whole list is emptied here")
			trace.AddEvent(writes[0], "this write lets the object go")
			k.report(f, clearing.Site, finding.Error, trace, rewrite.None("only the author knows which of the finalizers are this controller's"),
				"this also removes the finalizers of other controllers and of the garbage collector, so the object goes before their clean-up is done; remove only your own, with controllerutil.RemoveFinalizer")
		}
	}
}

// checkReturn finds a finalizer that is added again by the run that has removed it from a terminating object.
func (k *checker) checkReturn(f *program.Func, removal *object.Event) {
	name := k.editOf(f, removal).Name
	if c := f.CallOf(removal.Instr); name == "" || c != nil && !hasPlainResults(c) || !isTerminatingAt(f, removal) {
		return
	}
	isAdd := func(e *object.Event) bool { edit := k.editOf(f, e); return edit.Does == adds && edit.Name == name }
	for _, add := range object.Next(f, []*object.Event{removal}, isAdd, func(*object.Event) bool { return false }) {
		writes := storesOf(f, add)
		if add.Instr == removal.Instr || len(writes) == 0 || object.DeletionAt(f, add.Instr, add.Object) == object.Live ||
			slices.ContainsFunc(k.testsIn(f), func(test ir.Instruction) bool {
				return test == add.Instr || paths.Reaches(removal.Instr, test) && paths.Reaches(test, add.Instr)
			}) {
			continue
		}
		var trace object.Evidence
		trace.AddEvent(removal, "the finalizer is removed from a terminating object here")
		trace.AddEvent(add, "the run goes on, and adds it again")
		trace.AddEvent(writes[0], "this writes it")
		level, harm := finding.Error, "the object stays Terminating"
		if len(storesOf(f, removal)) > 0 {
			level, harm = finding.Warning, "each deletion ends in a write that the server refuses"
		}
		k.report(f, add.Here(), level, trace, rewrite.None("only the author knows what else is to run during deletion"),
			harm+", because this adds the finalizer again after %s has removed it; return at the end of the deletion branch", removal.Pos)
	}
}

// hasPlainResults reports whether a path can know all that a call answers. One that returns a result or a number may tell its caller to stop.
func hasPlainResults(c *program.Call) bool {
	for result := range c.Signature().Results().Variables() {
		if !kube.IsError(result.Type()) && result.Type().Underlying().String() != "bool" {
			return false
		}
	}
	return true
}

func isTerminatingAt(f *program.Func, e *object.Event) bool {
	return object.DeletionAt(f, e.Instr, e.Object) == object.Terminating
}
