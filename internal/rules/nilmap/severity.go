package nilmap

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/nilness"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// habits are the signs in a package that the objects of a kind do have a map.
type habits struct {
	built    map[string]*program.Set[memory.Path] // the fields that it gives to objects that it builds
	lookedUp map[mapOfKind]bool                   // by code that may choose which objects get to a reconciler
}

type mapOfKind struct {
	kind string // "" for any
	path memory.Path
}

func habitsOf(p *program.Package) habits {
	h := habits{map[string]*program.Set[memory.Path]{}, map[mapOfKind]bool{}}
	p.Each(func(f *program.Func) {
		if p.InTestFile(f.Syntax().Pos()) {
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
				if h.built[kind] == nil {
					h.built[kind] = new(program.Set[memory.Path])
				}
				h.built[kind].Add(e.Field)
			}
		}
		if results := f.IR.Signature.Results(); results.Len() == 1 && !kube.IsError(results.At(0).Type()) {
			for _, seen := range nilness.LookUps(f) {
				h.lookedUp[mapOfKind{seen.Kind, seen.Path}] = true
			}
		}
	})
	return h
}

// grade is the table under "Levels" in the rule's page. The first row that fits counts.
func (h habits) grade(store nilness.Store) finding.Level {
	cause := store.Cause
	switch {
	case cause.Reason == nilness.Built && (cause.IsSure || cause.IfNew), isNeverRead(cause):
		return finding.Error
	case cause.Reason != nilness.Read && cause.Reason != nilness.Admitted,
		cause.Path.In(kube.Spec) && !cause.IsBuiltIn,
		store.Field != "Annotations" && (cause.IsBuiltIn || cause.Kind == ""),
		cause.Reason == nilness.Read && h.built[cause.Kind] != nil && slices.ContainsFunc(h.built[cause.Kind].List, cause.Path.Within),
		cause.Reason == nilness.Read && (h.lookedUp[mapOfKind{cause.Kind, cause.Path}] || h.lookedUp[mapOfKind{"", cause.Path}]):
		return finding.Warning
	}
	return finding.Error
}

// isNeverRead reports whether the map is the one of a Secret that only writes have.
func isNeverRead(cause nilness.Cause) bool {
	return cause.Reason == nilness.Read && cause.IsBuiltIn && cause.Path.In("StringData")
}
