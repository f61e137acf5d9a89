// Package mutatefn finds desired state that is set outside the callback of CreateOrUpdate or CreateOrPatch.
package mutatefn

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Rule is the mutatefn rule.
var Rule = &finding.Rule{Name: "mutatefn", Requires: []*analysis.Analyzer{flow.Analyzer}, Check: flow.EachFunc(check)}

func check(pass *finding.Pass, f *flow.Func) {
	for _, object := range f.Objects() {
		for _, upsert := range f.Select(object, func(e *flow.Event) bool { return e.API.Verb == kube.CreateOrUpdate }) {
			checkUpsert(pass, f, upsert)
		}
	}
}

func checkUpsert(pass *finding.Pass, f *flow.Func, upsert *flow.Event) {
	changes := desiredState(f, upsert)
	if !upsert.Idle {
		changes = forgotten(f, upsert, changes)
	}
	if len(changes) == 0 || isNeverUpdated(f, upsert.Object) {
		return
	}
	level, condition := grade(f, upsert, changes)
	var fields []string
	for _, change := range changes {
		field := change.Field.String()
		if upsert.Idle {
			field, _, _ = strings.Cut(field, ".")
		}
		if !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	var trace flow.Evidence
	trace.AddEvent(changes[0], changes[0].Field.String()+" is set here")
	trace.AddEvent(upsert, "an existing object is read over it here, and the callback does not set it again")
	at := upsert.Here()
	pass.Add(finding.Finding{
		At: flow.SiteSyntax(at), Level: max(level, f.Package.Level(at.Pos())), Fix: fix(f, upsert, fields),
		Trace: trace,
		Message: fmt.Sprintf("only the creation of %[2]s applies %[1]s, set at %[3]s: an existing object is read over it, and the callback does not set it; %[4]sassign it in the callback",
			strings.Join(fields[:min(len(fields), 3)], ", "), f.CallOf(at).ObjectName(), f.Where(f.Package.PosOf(changes[0].Here().Pos()), at), condition),
	})
}

// isNeverUpdated reports whether an update is not to happen: the server makes up the name, the object is immutable,
// or it is a Secret with made-up credentials, which a callback would replace on every run.
func isNeverUpdated(f *flow.Func, object flow.Ref) bool {
	return sets(f, object, kube.GenerateName) && !sets(f, object, kube.ObjectName) || sets(f, object, "Immutable") ||
		object.Type() != nil && kube.IsCore(object.Type(), "Secret") && makesUpValues(f, maxHelperDepth)
}

func sets(f *flow.Func, object flow.Ref, field string) bool {
	return slices.ContainsFunc(f.Events(object), func(e *flow.Event) bool { return e.Field.In(field) && !e.Empties })
}

// maxHelperDepth is how many calls down the search for a source of random values goes.
const maxHelperDepth = 2

func makesUpValues(f *flow.Func, depth int) bool {
	return slices.ContainsFunc(f.Calls(), func(c *flow.Call) bool {
		return kube.IsRandom(c.Callee) || depth > 0 && c.Body != nil && makesUpValues(c.Body, depth-1)
	})
}

// desiredState returns the changes before the call that an existing object should get too.
func desiredState(f *flow.Func, upsert *flow.Event) []*flow.Event {
	immutable := kube.ImmutableFields(upsert.Object.Type())
	isDesired := func(e *flow.Event) bool {
		return e.Kind == flow.Change && e.Field != "" && !isBlank(e) && e.Instr != upsert.Instr && !e.Field.In(immutable...) &&
			(e.Field.In(kube.Labels) || !e.Field.In(kube.Metadata, kube.Status, kube.TypeMeta))
	}
	changes := f.Leading(f.Select(upsert.Object, isDesired), upsert, func(_, e *flow.Event) bool {
		return e.Kind == flow.Read || e.Kind == flow.Write || e.API.Verb == kube.CreateOrUpdate
	})
	// A constructor that returns a value fills another place, which is then copied.
	for _, s := range f.Sources([]flow.Ref{upsert.Object}, upsert.Instr) {
		if s.Origin == nil && s.Via != nil && s.Ref != upsert.Object {
			changes = append(changes, f.Select(s.Ref, isDesired)...)
		}
	}
	return slices.DeleteFunc(changes, func(change *flow.Event) bool { return isStoredWith(f, change) })
}

// isBlank reports whether a change only spells out an empty value: in the literal that makes the object, or for the whole spec.
func isBlank(change *flow.Event) bool {
	return change.Empties && (change.Initial || change.Field == flow.FieldPath(kube.Spec)) || onlyNamesIt(change)
}

// onlyNamesIt reports whether a change is the literal of an unstructured object that has nothing but its kind and metadata.
func onlyNamesIt(change *flow.Event) bool {
	store, ok := change.Site.(*ir.Store)
	if !ok || !change.Initial || change.Field != flow.FieldPath(kube.Content) {
		return false
	}
	literal, ok := store.Val.(*ir.CompositeValue)
	if !ok {
		return false
	}
	content, ok := literal.Values[0].(*ir.MakeMap)
	return ok && !slices.ContainsFunc(*content.Referrers(), func(user ir.Instruction) bool {
		entry, ok := user.(*ir.MapUpdate)
		return ok && !slices.Contains([]string{"apiVersion", "kind", "metadata"}, flow.StringOf(entry.Key))
	})
}

// isStoredWith reports whether the call that makes a change also writes the object, as CreateOrUpdate does after its callback.
func isStoredWith(f *flow.Func, change *flow.Event) bool {
	return slices.ContainsFunc(f.Events(change.Object), func(e *flow.Event) bool {
		return e.Instr == change.Instr && (e.Kind == flow.Write || e.API.Verb == kube.CreateOrUpdate)
	})
}

// forgotten returns the changes that a callback which does real work is known not to repeat.
func forgotten(f *flow.Func, upsert *flow.Event, changes []*flow.Event) []*flow.Event {
	c := f.CallOf(upsert.Instr)
	if !upsert.Direct() {
		return nil
	}
	callback := f.Function(c.Args[c.API.Object+1])
	if callback == nil || callback.Parent == nil || callback.Escapes(upsert.Object) || callback.CallsBack() {
		return nil
	}
	return slices.DeleteFunc(changes, func(change *flow.Event) bool {
		return slices.ContainsFunc(callback.Events(upsert.Object), func(e *flow.Event) bool { return e.Alters(change.Field) })
	})
}
