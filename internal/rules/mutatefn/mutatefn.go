// Package mutatefn finds desired state that is set outside the callback of CreateOrUpdate or CreateOrPatch.
package mutatefn

import (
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
	for e := range object.All(f) {
		if e.API.Verb == kube.CreateOrUpdate && !checkRebinding(pass, f, e) {
			checkUpsert(pass, f, e)
		}
	}
}

func checkUpsert(pass *finding.Pass, f *program.Func, upsert *object.Event) {
	changes := desiredState(f, upsert)
	if !isIdle(upsert) {
		changes = forgotten(f, upsert, changes)
	}
	if len(changes) == 0 || isNeverUpdated(f, upsert.Object) {
		return
	}
	level, condition := grade(f, upsert, changes)
	var fields program.Set[string]
	for _, change := range changes {
		field := change.Field.String()
		if isIdle(upsert) && !hasFixedSpec(upsert) {
			field, _, _ = strings.Cut(field, ".")
		}
		fields.Add(field)
	}
	var trace object.Evidence
	trace.AddEvent(changes[0], changes[0].Field.String()+" is set here")
	trace.AddEvent(upsert, "an existing object is read over it here, and the callback does not set it again")
	engine.Report(pass, f, upsert.Here(), finding.Finding{Level: level, Trace: trace, Fix: fix(f, upsert, fields.List)},
		"only the creation of %s applies %s, set at %s: an existing object is read over it, and the callback does not set it; %sassign it in the callback",
		f.CallOf(upsert.Here()).ObjectName(), strings.Join(fields.List[:min(len(fields.List), 3)], ", "), changes[0], condition)
}

// isNeverUpdated reports whether an update is not to happen: the server makes up the name, the object is immutable,
// or it is a Secret with made-up credentials, which a callback would replace on every run.
func isNeverUpdated(f *program.Func, obj memory.Location) bool {
	return sets(f, obj, kube.GenerateName) && !sets(f, obj, kube.ObjectName) || sets(f, obj, "Immutable") ||
		kube.IsCore(obj.Type(), "Secret") && makesUpValues(f, new(program.Set[*program.Func]))
}

func sets(f *program.Func, obj memory.Location, field string) bool {
	return object.Any(f, obj, func(e *object.Event) bool { return e.Field.In(field) && !e.Empties })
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
	stores := func(e *object.Event) bool { return e.Kind == object.Write || e.API.Verb == kube.CreateOrUpdate }
	changes := object.Pending(f, upsert, isDesired, func(_, e *object.Event) bool { return stores(e) })
	// A constructor that returns a value fills another place, which is then copied.
	for _, s := range memory.ProvenanceOf(f, []memory.Location{upsert.Object}, upsert.Instr) {
		if s.Read == nil && s.Via != nil && s.Location != upsert.Object {
			changes = append(changes, object.Select(f, s.Location, isDesired)...)
		}
	}
	// The call that makes a change may also store it, as CreateOrUpdate does after its callback.
	return slices.DeleteFunc(changes, func(change *object.Event) bool { return object.Beside(f, change, stores) })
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
		return object.Any(callback, upsert.Object, func(e *object.Event) bool { return e.Alters(change.Field) })
	})
}

// isIdle reports whether the callback is known to leave the object as it is, but for its owners.
func isIdle(upsert *object.Event) bool {
	return !slices.ContainsFunc(upsert.Callback.Touches, isBeyondOwners)
}

// examines reports whether the callback looks at the stored object, other than to set its owners.
func examines(upsert *object.Event) bool {
	return slices.ContainsFunc(upsert.Callback.Reads, isBeyondOwners)
}

func isBeyondOwners(field memory.Path) bool { return !field.In(kube.OwnerReferences) }
