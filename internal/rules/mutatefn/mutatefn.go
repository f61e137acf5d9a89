// Package mutatefn finds desired state that is set outside the callback of CreateOrUpdate or CreateOrPatch.
package mutatefn

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Rule is the mutatefn rule.
var Rule = &finding.Rule{Name: "mutatefn", Requires: []*analysis.Analyzer{engine.Analyzer}, Check: engine.EachFunc(check)}

func check(pass *finding.Pass, f *program.Func) {
	for _, obj := range object.Objects(f) {
		for _, upsert := range object.Select(f, obj, func(e *object.Event) bool { return e.API.Verb == kube.CreateOrUpdate }) {
			checkUpsert(pass, f, upsert)
		}
	}
}

func checkUpsert(pass *finding.Pass, f *program.Func, upsert *object.Event) {
	changes := desiredState(f, upsert)
	if !upsert.CallbackIsEmpty {
		changes = forgotten(f, upsert, changes)
	}
	if len(changes) == 0 || isNeverUpdated(f, upsert.Object) {
		return
	}
	level, condition := grade(f, upsert, changes)
	var fields []string
	for _, change := range changes {
		field := change.Field.String()
		if upsert.CallbackIsEmpty && !hasFixedSpec(upsert) {
			field, _, _ = strings.Cut(field, ".")
		}
		if !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	var trace object.Evidence
	trace.AddEvent(changes[0], changes[0].Field.String()+" is set here")
	trace.AddEvent(upsert, "an existing object is read over it here, and the callback does not set it again")
	at := upsert.Here()
	pass.Add(finding.Finding{
		At: program.SiteSyntax(at), Level: max(level, f.Package.Level(at.Pos())), Fix: fix(f, upsert, fields),
		Trace: trace,
		Message: fmt.Sprintf("only the creation of %[2]s applies %[1]s, set at %[3]s: an existing object is read over it, and the callback does not set it; %[4]sassign it in the callback",
			strings.Join(fields[:min(len(fields), 3)], ", "), f.CallOf(at).ObjectName(), f.Where(f.Package.PosOf(changes[0].Here().Pos()), at), condition),
	})
}

// isNeverUpdated reports whether an update is not to happen: the server makes up the name, the object is immutable,
// or it is a Secret with made-up credentials, which a callback would replace on every run.
func isNeverUpdated(f *program.Func, object memory.Location) bool {
	return sets(f, object, kube.GenerateName) && !sets(f, object, kube.ObjectName) || sets(f, object, "Immutable") ||
		object.Type() != nil && kube.IsCore(object.Type(), "Secret") && makesUpValues(f, new(program.Set[*program.Func]))
}

func sets(f *program.Func, obj memory.Location, field string) bool {
	return slices.ContainsFunc(object.Events(f, obj), func(e *object.Event) bool { return e.Field.In(field) && !e.Empties })
}

func makesUpValues(f *program.Func, seen *program.Set[*program.Func]) bool {
	return slices.ContainsFunc(f.Calls(), func(c *program.Call) bool {
		return kube.IsRandom(c.Callee) || c.Body != nil && seen.Add(c.Body) && makesUpValues(c.Body, seen)
	})
}

// desiredState returns the changes before the call that an existing object should get too.
func desiredState(f *program.Func, upsert *object.Event) []*object.Event {
	immutable, except := kube.ImmutableFields(upsert.Object.Type())
	isDesired := func(e *object.Event) bool {
		return e.Kind == object.Change && e.Field != "" && !isBlank(e) && e.Instr != upsert.Instr && (!e.Field.In(immutable...) || e.Field.In(except...)) &&
			(e.Field.In(kube.Labels) || !e.Field.In(kube.Metadata, kube.Status, kube.TypeMeta))
	}
	changes := object.Leading(f, object.Select(f, upsert.Object, isDesired), upsert, func(_, e *object.Event) bool {
		return e.Kind == object.Read || e.Kind == object.Write || e.API.Verb == kube.CreateOrUpdate
	})
	// A constructor that returns a value fills another place, which is then copied.
	for _, s := range memory.ProvenanceOf(f, []memory.Location{upsert.Object}, upsert.Instr) {
		if s.Read == nil && s.Via != nil && s.Location != upsert.Object {
			changes = append(changes, object.Select(f, s.Location, isDesired)...)
		}
	}
	return slices.DeleteFunc(changes, func(change *object.Event) bool { return isStoredWith(f, change) })
}

// isBlank reports whether a change only spells out an empty value: in the literal that makes the object, or for the whole spec.
func isBlank(change *object.Event) bool {
	return change.Empties && (change.Initial || change.Field == memory.FieldPath(kube.Spec)) || onlyNamesIt(change)
}

// onlyNamesIt reports whether a change is the literal of an unstructured object that has nothing but its kind and metadata.
func onlyNamesIt(change *object.Event) bool {
	store, ok := change.Site.(*ir.Store)
	if !ok || !change.Initial || change.Field != memory.FieldPath(kube.Content) {
		return false
	}
	literal, ok := store.Val.(*ir.CompositeValue)
	if !ok {
		return false
	}
	content, ok := literal.Values[0].(*ir.MakeMap)
	return ok && !slices.ContainsFunc(*content.Referrers(), func(user ir.Instruction) bool {
		entry, ok := user.(*ir.MapUpdate)
		return ok && !slices.Contains([]string{"apiVersion", "kind", "metadata"}, program.StringOf(entry.Key))
	})
}

// isStoredWith reports whether the call that makes a change also writes the object, as CreateOrUpdate does after its callback.
func isStoredWith(f *program.Func, change *object.Event) bool {
	return slices.ContainsFunc(object.Events(f, change.Object), func(e *object.Event) bool {
		return e.Instr == change.Instr && (e.Kind == object.Write || e.API.Verb == kube.CreateOrUpdate)
	})
}

// forgotten returns the changes that a callback which does real work is known not to repeat.
func forgotten(f *program.Func, upsert *object.Event, changes []*object.Event) []*object.Event {
	c := f.CallOf(upsert.Instr)
	if !upsert.Direct() {
		return nil
	}
	callback := f.Function(c.Args[c.API.Object+1])
	if callback == nil || callback.Parent == nil || object.Escapes(callback, upsert.Object) || object.CallsBack(callback) {
		return nil
	}
	return slices.DeleteFunc(changes, func(change *object.Event) bool {
		return slices.ContainsFunc(object.Events(callback, upsert.Object), func(e *object.Event) bool { return e.Alters(change.Field) })
	})
}
