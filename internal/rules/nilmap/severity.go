package nilmap

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/nilness"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// habits are the signs in a package that the objects of a kind do have a map.
type habits struct {
	built    builtFields
	lookedUp map[kindField][]*program.Func // the functions that count on a key, or may choose by it which objects get to a reconciler
}

type kindField struct {
	Kind string // "" for any
	Path memory.Path
}

// builtFields lists what a package, or one that it imports, gives to the objects that it builds.
type builtFields struct{ Fields []kindField }

func (*builtFields) AFact()         {}
func (*builtFields) String() string { return "built fields" }

func habitsOf(pass *finding.Pass, p *program.Package) habits {
	h := habits{lookedUp: map[kindField][]*program.Func{}}
	var built program.Set[kindField]
	for _, imported := range p.Types.Imports() {
		if fact := new(builtFields); pass.ImportPackageFact(imported, fact) {
			built.Add(fact.Fields...)
		}
	}
	p.Each(func(f *program.Func) {
		if p.InTestFile(f.Syntax().Pos()) || makesCopy(f) {
			return
		}
		for _, obj := range object.Objects(f) {
			if obj.Type() == nil || !obj.IsLocal() {
				continue
			}
			kind := kube.KindName(obj.Type())
			isRead := object.Select(f, obj, func(e *object.Event) bool { return e.Kind == object.Read }) != nil
			for _, e := range object.Select(f, obj, func(e *object.Event) bool {
				return e.Kind == object.Change && e.Field != "" && !e.Empties && !e.Field.Has(memory.Entry) && (e.Initial || !isRead)
			}) {
				built.Add(kindField{kind, e.Field})
			}
		}
		for _, kind := range ownedKinds(f) {
			built.Add(kindField{kind, memory.FieldPath(kube.Labels)})
		}
		results := f.IR.Signature.Results()
		for _, seen := range nilness.LookUps(f) {
			if key := (kindField{seen.Kind, seen.Path}); seen.Path.In(kube.Labels) || results.Len() == 1 && !kube.IsError(results.At(0).Type()) {
				h.lookedUp[key] = append(h.lookedUp[key], f)
			}
		}
	})
	if h.built.Fields = built.List; built.List != nil {
		pass.ExportPackageFact(&builtFields{built.List})
	}
	return h
}

// ownedKinds returns the kinds by whose bare metadata f finds another object, which is their owner.
// The controller that makes or adopts such objects labels them.
func ownedKinds(f *program.Func) (kinds []string) {
	for _, c := range f.Calls() {
		if results := c.Signature().Results(); results.Len() != 2 || !kube.IsObject(results.At(0).Type()) {
			continue
		}
		for _, v := range c.Operands() {
			if load, ok := v.(*ir.Load); ok && kube.IsMetadata(v.Type()) {
				if field, ok := load.X.(*ir.FieldAddr); ok && kube.KindName(field.X.Type()) != kube.KindName(c.Signature().Results().At(0).Type()) {
					kinds = append(kinds, kube.KindName(field.X.Type()))
				}
			}
		}
	}
	return kinds
}

// makesCopy reports whether f is the DeepCopy of a kind, which builds nothing new.
func makesCopy(f *program.Func) bool {
	if f.Object() == nil || f.IR.Signature.Recv() == nil {
		return false
	}
	effect, _ := kube.Accessor(f.Object(), f.IR.Signature, f.IR.Signature.Recv().Type())
	return effect.Action == kube.DeepCopies
}

func (h habits) lookers(cause nilness.Cause) []*program.Func {
	return slices.Concat(h.lookedUp[kindField{cause.Kind, cause.Path}], h.lookedUp[kindField{"", cause.Path}])
}

// mayBeFiltered reports whether a predicate of the package may let only objects with the map get to the read.
// Controllers of a built-in kind mostly pick their objects so.
func (h habits) mayBeFiltered(cause nilness.Cause) bool {
	return cause.Reason == nilness.Read && cause.IsBuiltIn && slices.ContainsFunc(h.lookers(cause), isPredicate)
}

// isPredicate reports whether f is given a watch event or is made a predicate, or is called by such a function.
func isPredicate(f *program.Func) bool {
	filters := func(f *program.Func) bool {
		return slices.ContainsFunc(f.IR.Params, func(param *ir.Parameter) bool { return kube.IsWatchEvent(param.Type()) }) ||
			slices.ContainsFunc(f.Uses(), func(c *program.Call) bool { return c.PassedTo() != nil && kube.MakesPredicate(c.PassedTo().Callee) })
	}
	return filters(f) || slices.ContainsFunc(f.Callers(), func(c *program.Call) bool { return filters(c.In) })
}

// grade is the table under "Levels" in the rule's page. The first row that fits counts.
func (h habits) grade(store nilness.Store) finding.Level {
	cause := store.Cause
	switch {
	case cause.Reason == nilness.Built && (cause.IsSure || cause.IfNew), isNeverRead(cause):
		return finding.Error
	case cause.Reason != nilness.Read && cause.Reason != nilness.Admitted,
		cause.Path.In(kube.Spec) && !cause.IsBuiltIn,
		cause.IsBuiltIn && (store.Field != "Annotations" || kube.IsMostlyAnnotated(cause.Kind)),
		cause.Kind == "" && (store.Field != "Annotations" || cause.Reason == nilness.Read),
		cause.Reason == nilness.Read && slices.ContainsFunc(h.built.Fields, func(b kindField) bool { return b.Kind == cause.Kind && cause.Path.Within(b.Path) }),
		cause.Reason == nilness.Read && slices.ContainsFunc(h.lookers(cause), func(f *program.Func) bool { return !f.Contains(store.Site()) }):
		return finding.Warning
	}
	return finding.Error
}

// isNeverRead reports whether the map is the one of a Secret that only writes have.
func isNeverRead(cause nilness.Cause) bool {
	return cause.Reason == nilness.Read && cause.IsBuiltIn && cause.Path.In("StringData")
}
