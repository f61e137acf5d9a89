package blindwrite

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// checkNoVersion reports an update of an object that has no version, if its kind may demand one.
func checkNoVersion(pass *finding.Pass, f *program.Func, update *object.Event) {
	obj, level, harm := update.Object, finding.Error, "so the server refuses this update of an existing one with 422"
	if !kube.IsTypedObject(obj.Type()) {
		level, harm = finding.Warning, "so this update of an existing one fails with 422 for a custom resource, and for most other kinds erases what others have set"
	} else if !kube.DemandsVersion(obj.Type()) {
		return
	}
	// Most updates follow a read or another write, which settles it without a look at all events.
	if slices.ContainsFunc(object.Since(f, obj, update.Instr, (*object.Event).IsRequest), func(e *object.Event) bool {
		return e != update && e.IsRequest() && !e.Deferred() && !isCreate(e) && e.API.Verb != kube.Delete
	}) {
		return
	}
	var trace object.Evidence
	if mayGetVersion(f, update) {
		return
	} else if made := builtBy(f, update); made != nil {
		trace.AddEvent(made, "the object is built here, with no version")
	} else if create := createdInstead(f, update); create != nil {
		trace.AddEvent(create, "the server creates no object that has a version, so this one comes without")
	} else {
		return
	}
	if i := slices.IndexFunc(f.Calls(), func(c *program.Call) bool {
		return deletesKindOf(c, f.CallOf(update.Here())) && paths.Dominates(c.Instr, update.Instr)
	}); i >= 0 && level == finding.Error {
		level, harm = finding.Warning, "so if one still exists after the Delete, the server refuses this update with 422"
		trace.AddAt(f, f.Calls()[i].Instr, "an object of its kind is deleted first")
	}
	trace.AddEvent(update, "it is updated here")
	engine.Report(pass, f, update.Here(), finding.Finding{
		Level: level, Trace: trace, Defect: program.SiteSyntax(update.Site).Pos(), Fix: rewrite.None("only the author knows which of the stored fields to keep"),
	}, "%s has no resourceVersion, %s; change the stored object and update that", f.CallOf(update.Here()).ObjectName(), harm)
}

// deletesKindOf reports whether c deletes an object of the kind that another call writes. A typed Delete shows that by its client alone.
func deletesKindOf(c, write *program.Call) bool {
	if !kube.DeletesObjects(c.Callee, c.Signature()) || write.API.Verb == 0 {
		return false
	} else if write.API.Style == kube.Runtime {
		return c.API.Verb == kube.Delete && c.Kind() == write.Kind()
	}
	return c.Args[0] != nil && write.Args[0] != nil && kube.Named(c.Args[0].Type()) == kube.Named(write.Args[0].Type())
}

// mayGetVersion reports whether anything in sight may give the object of an update a version. A Create that has failed does not.
func mayGetVersion(f *program.Func, update *object.Event) bool {
	return object.Any(f, update.Object, func(e *object.Event) bool {
		return e.Field.In(kube.ResourceVersion) || e.Alters(memory.FieldPath(kube.ResourceVersion)) && (e.Kind == object.Escape || e.Field != "") && update.MayFollow(e.Instr) ||
			e.Kind == object.Read && update.MayFollow(e.Instr)
	}) || object.Next(f, object.Select(f, update.Object, func(e *object.Event) bool { return e != update && e.Refills() }), update.Is, object.Never) != nil ||
		slices.ContainsFunc(memory.Versions(f, []memory.Location{update.Object}, update.Instr), func(s memory.Provenance) bool {
			// The answers to both writes are for a next attempt, which only comes if they have failed.
			isOwnAnswer := s.Is(kube.Update) && s.Via.Instr == update.Instr && !paths.InCycle(update.Instr.Block()) ||
				s.Is(kube.Create) && s.Location.Root == update.Object.Root && s.Read.Call.Style == kube.Runtime
			return s.Read != nil && !isOwnAnswer
		})
}

// builtBy returns the literal, or the assignment, that names an object which the code builds from nothing, or nil.
func builtBy(f *program.Func, update *object.Event) *object.Event {
	obj, at := update.Object, update.Instr
	if create := object.Find(f, obj, isCreate); create != nil && !update.Direct() {
		return nil // a helper that can do both has its own way to choose
	} else if create != nil && paths.Dominates(create.Instr, at) {
		at = create.Instr
	}
	if obj.Path != "" || f.Owner(obj.Root.Node) != f || memory.MayHaveVersion(f, obj, at) || memory.IsKept(f, obj) {
		return nil
	}
	_, isVariable := obj.Root.Node.(*ir.Alloc)
	isOverwritten := object.Any(f, obj, func(e *object.Event) bool {
		return e.Kind == object.Change && e.Field == "" && !object.Beside(f, e, func(e *object.Event) bool { return e.Initial })
	})
	return object.Find(f, obj, func(e *object.Event) bool {
		return e.Kind == object.Change && e.Field.In(kube.ObjectName) && !e.Unsure && !isOverwritten && (e.Initial || isVariable)
	})
}

// createdInstead returns the Create that a function gives its parameter to if the server has no such object, or nil.
func createdInstead(f *program.Func, update *object.Event) *object.Event {
	obj := update.Object
	create := object.Find(f, obj, isCreate)
	slot, isGiven := memory.AsParameter(f.Top(), obj)
	if create == nil || !create.Direct() || !update.Direct() || !isGiven || obj.Path != "" || object.Touches(f.Top(), obj, kube.ResourceVersion) {
		return nil
	}
	// The server must make the choice. A flag, or a look at the object, may well say that it was read.
	asksServer := paths.Dominates(create.Instr, update.Instr) || slices.ContainsFunc(f.Calls(), func(c *program.Call) bool {
		return c.API.Verb == kube.Get && paths.Dominates(c.Instr, create.Instr) && paths.Dominates(c.Instr, update.Instr) &&
			(kube.Named(object.TypeIn(c)) == kube.Named(obj.Type()) || !kube.IsTypedObject(obj.Type()))
	})
	if !asksServer || slices.ContainsFunc(f.Top().Callers(), func(c *program.Call) bool {
		given := memory.Locate(c, slot)
		return slices.ContainsFunc(memory.Versions(c.In, given, c.Instr), func(s memory.Provenance) bool { return s.Read != nil && s.Via != c }) ||
			slices.ContainsFunc(given, func(obj memory.Location) bool { return object.Touches(c.In, obj, kube.ResourceVersion) })
	}) {
		return nil
	}
	return create
}

func isCreate(e *object.Event) bool { return e.API.Verb == kube.Create }
