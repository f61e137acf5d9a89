// Package mutatefn finds desired state that is set outside the callback of CreateOrUpdate or CreateOrPatch.
package mutatefn

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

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
	changes, level := desiredState(f, upsert), f.Package.Level(upsert.Instr.Pos())
	if !upsert.Idle {
		changes, level = forgotten(f, upsert, changes), finding.Strict
	}
	if len(changes) == 0 || isAlwaysNew(f, upsert.Object) {
		return
	}
	if upsert.Vets || isMeantToCreate(f, upsert, changes) || isOneRun(upsert.Object.Type()) || isGeneratedSecret(f, upsert.Object) || joinsTheOwners(f, upsert) {
		level = finding.Strict
	}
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
	at := upsert.Here()
	pass.Add(finding.Finding{
		At: flow.SiteSyntax(at), Level: level, Fix: fix(pass, f, upsert, fields),
		Message: fmt.Sprintf("only the creation of %[2]s applies %[1]s, set at %[3]s: an existing object is read over it, and the callback does not set it; assign it in the callback",
			strings.Join(fields[:min(len(fields), 3)], ", "), f.CallOf(at).ObjectName(), f.Where(f.Package.PosOf(changes[0].Here().Pos()), at)),
	})
}

// isAlwaysNew reports whether the server is to make up the name, so that there is never an object to update.
func isAlwaysNew(f *flow.Func, object flow.Ref) bool {
	sets := func(field string) bool {
		return slices.ContainsFunc(f.Events(object), func(e *flow.Event) bool { return e.Field.In(field) })
	}
	return sets(kube.GenerateName) && !sets(kube.ObjectName)
}

var saysCreateOnly = regexp.MustCompile(`(?i)If(Not|Missing|Absent)|OrIgnore|CreateOnly`)

// isMeantToCreate reports whether an existing object may be meant to stay as it is: a function's name or the field Immutable says so, or only labels
// are at stake, on an object that has had them from the start: one that the code owns, or one of a kind such as Job,
// which is made once. An owned object that is not of a built-in kind may be like that too, by rules out of sight.
func isMeantToCreate(f *flow.Func, upsert *flow.Event, changes []*flow.Event) bool {
	kind := upsert.Object.Type()
	isOwned := slices.ContainsFunc(f.Events(upsert.Object), func(e *flow.Event) bool { return e.Field.In(kube.OwnerReferences) })
	onlyLabels := !slices.ContainsFunc(changes, func(e *flow.Event) bool { return !e.Field.In(kube.Labels) })
	isFrozen := slices.ContainsFunc(f.Events(upsert.Object), func(e *flow.Event) bool { return e.Field.In("Immutable") })
	return isFrozen || saysCreateOnly.MatchString(f.Owner(upsert.Site).Top().Name()) ||
		onlyLabels && (isOwned || slices.Contains(kube.ImmutableFields(kind), kube.Spec)) ||
		isOwned && (kind == nil || !kube.IsBuiltIn(kind))
}

var saysOneRun = regexp.MustCompile(`(Job|Run|Backup|Restore|Snapshot|Migration|Request)$`)

// isOneRun reports whether a custom kind is named for work that is done once, so that a later change of its spec would come too late.
func isOneRun(kind types.Type) bool {
	if kind == nil || kube.Named(kind) == nil || kube.IsBuiltIn(kind) {
		return false
	}
	name := kube.Named(kind).Name()
	return saysOneRun.MatchString(name) && !strings.Contains(name, "Cron") && !strings.Contains(name, "Schedule")
}

// joinsTheOwners reports whether the callback makes the caller one owner among several, who would fight over the content if each set it.
func joinsTheOwners(f *flow.Func, upsert *flow.Event) bool {
	return slices.ContainsFunc(f.Events(upsert.Object), func(e *flow.Event) bool {
		c := f.CallOf(e.Site)
		return e.Instr == upsert.Instr && c != nil && kube.AddsSharedOwner(c.Callee)
	})
}

var saysRandom = regexp.MustCompile(`(\brand|Rand)(om|\b|[A-Z])|(?i:generate\w*(password|key|token|cert))`)

// isGeneratedSecret reports whether f makes up credentials for a Secret, which a callback would replace on every run.
func isGeneratedSecret(f *flow.Func, object flow.Ref) bool {
	return object.Type() != nil && kube.IsCore(object.Type(), "Secret") &&
		slices.ContainsFunc(f.Calls(), func(c *flow.Call) bool { return saysRandom.MatchString(kube.Name(c.Callee)) })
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
	return change.Empties && (change.Initial || change.Field == flow.FieldPath(kube.Spec))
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
	if callback == nil || callback.Parent == nil || callback.Escapes(upsert.Object) {
		return nil
	}
	return slices.DeleteFunc(changes, func(change *flow.Event) bool {
		return slices.ContainsFunc(callback.Events(upsert.Object), func(e *flow.Event) bool { return e.Alters(change.Field) })
	})
}
