package flow

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Mutation is a change of memory in place: a store, a delete, a setter, or a helper that does one.
type Mutation struct {
	Instr   ir.Instruction
	Call    *Call // nil for a store
	Places  []Ref
	Deep    finding.SourcePos // the line in a helper that makes the change; zero if Instr does
	Via     *CallPath         // the calls that lead to Deep
	Site    ir.Instruction    // the instruction that makes the change; nil if it is in another package
	Empties bool              // it stores nil, or an empty list, map or struct
	Removes bool              // an entry is taken out of a list or map
	InMap   bool              // an entry of a map is set or deleted
	Tidies  bool              // a field gets its default, a list is sorted, or kubectl's own annotation is dropped
	Creates bool              // the answer to a Create is decoded into the object
}

// Mutations returns the mutations of f, without those of its closures.
func (f *Func) Mutations() []Mutation {
	all := Memo[[]Mutation](&f.Memos)
	if *all != nil {
		return *all
	}
	*all = []Mutation{}
	for instr := range f.Instructions() {
		m, call := f.ownMutation(instr), f.CallOf(instr)
		if call != nil && call.API.Style == kube.Runtime && call.API.Verb != kube.Delete {
			m.Places = f.Refs(call.Args[call.API.Object]) // the answer is decoded into the argument
			m.Creates = call.API.Verb == kube.Create
		}
		if len(m.Places) > 0 {
			*all = append(*all, m)
		}
		if call == nil || call.callee() == nil {
			continue
		}
		for _, changed := range effectsIn(call.callee()).Changes {
			if places := call.locate(changed.Slot); len(places) > 0 && !call.rulesOut(changed.When) && !call.changesAGettersCopy(changed.Slot) {
				*all = append(*all, Mutation{
					Instr: instr, Call: call, Places: places, Deep: changed.Place, Via: call.before(changed.Via), Site: changed.site,
					Tidies: changed.Tidies || f.isDefault(instr, places), Empties: changed.Empties, InMap: changed.InMap, Creates: changed.Creates,
				})
			}
		}
	}
	return *all
}

// changesAGettersCopy reports whether a helper for any kind changes the labels or annotations that it gets from an
// unstructured object, whose getters return new maps.
func (c *Call) changesAGettersCopy(s Slot) bool {
	return s.Kind == paramSlot && kube.IsUnstructured(Unwrap(c.Args[s.Index]).Type()) &&
		(s.Path.Within(FieldPath(kube.Labels)+Deref) || s.Path.Within(FieldPath(kube.Annotations)+Deref))
}

// ownMutation returns what an instruction changes by itself or through a library function.
func (f *Func) ownMutation(instr ir.Instruction) Mutation {
	m := Mutation{Instr: instr, Site: instr, Call: f.CallOf(instr)}
	switch instr := instr.(type) {
	case *ir.Store:
		m.Places, m.Empties = f.Refs(instr.Addr), isEmptyValue(instr.Val)
		m.Tidies = f.isDefault(instr, m.Places)
	case *ir.MapUpdate:
		m.Places, m.InMap = plus(f.Refs(instr.Map), Entry), true
	case ir.CallInstruction:
		c := m.Call
		m.Tidies = c.Effect.Reorders || c.Builtin == "delete" && StringOf(c.Args[1]) == kube.LastApplied
		m.Removes = c.Effect.Removes || c.Builtin == "delete" || c.Builtin == "clear"
		switch action := c.Effect.Action; {
		case c.Builtin == "delete", c.Builtin == "clear", c.Builtin == "copy", action == kube.ChangesEntries,
			c.Builtin == "append" && isTruncated(c.Args[0]):
			m.Places = plus(f.Refs(c.Args[0]), Entry)
			_, m.InMap = c.Args[0].Type().Underlying().(*types.Map)
		case action == kube.DeepCopiesInto:
			m.Places = f.Refs(c.Args[1])
		case action == kube.ChangesNested:
			m.Places, m.InMap = f.nestedField(c), true
		case action == kube.Sets, action == kube.Changes:
			m.Places = f.Refs(c.Args[c.Effect.Arg])
			// An unstructured object keeps all its fields in maps.
			m.InMap = action == kube.Changes && FieldPath(c.Effect.Field).In(kube.Labels, kube.Annotations) || kube.IsUnstructured(Unwrap(c.Args[c.Effect.Arg]).Type())
			if c.Effect.Field != "" {
				m.Places = plus(m.Places, FieldPath(c.Effect.Field))
			}
			if action == kube.Sets {
				m.Empties, m.Tidies = isEmptyValue(c.Args[1]), f.isDefault(instr, m.Places)
			}
		}
	}
	return m
}

// PlaceOf returns where the store or the library call of a mutation of f is, which may be in a helper.
func (f *Func) PlaceOf(m Mutation) finding.SourcePos {
	return cmp.Or(m.Deep, f.Package.PosOf(m.Instr.Pos()))
}

// isEmptyValue reports whether v is nil, or a new list, map or struct that nothing fills before it is stored.
func isEmptyValue(v ir.Value) bool {
	switch v.(type) {
	case *ir.MakeMap, *ir.Alloc:
		return len(*v.Referrers()) == 1
	}
	return isEmpty(v)
}

// isEmpty reports whether v is nil or a new slice with no room for elements.
func isEmpty(v ir.Value) bool {
	if slice, ok := v.(*ir.Slice); ok {
		array, ok := slice.X.(*ir.Alloc)
		return ok && array.Type().(*types.Pointer).Elem().Underlying().(*types.Array).Len() == 0
	}
	return IsNil(v)
}

// isTruncated reports whether v is s[:n], so that appending to it overwrites the rest of s.
func isTruncated(v ir.Value) bool {
	slice, ok := v.(*ir.Slice)
	return ok && slice.High != nil && slice.Max == nil
}

// nestedField returns the field that a call like SetNestedField(u.Object, v, "spec", "size")
// changes, spelt as the field of a typed object.
func (f *Func) nestedField(c *Call) []Ref {
	var names []string
	for _, key := range c.Variadic() {
		name := StringOf(key)
		if name == "" {
			break
		}
		if name == "metadata" && names == nil {
			name = kube.Metadata
		}
		names = append(names, strings.ToUpper(name[:1])+name[1:])
	}
	var places []Ref
	for _, content := range f.Refs(c.Args[0]) {
		if object, field, _ := content.Split(); field == FieldPath(kube.Content)+Deref && names != nil {
			places = union(places, object.Plus(FieldPath(strings.Join(names, "."))))
		} else {
			places = union(places, content.Plus(Entry))
		}
	}
	return places
}

// Shared returns the sources whose own memory the mutation changes.
func (f *Func) Shared(m Mutation) []Source {
	places := slices.DeleteFunc(slices.Clone(m.Places), func(r Ref) bool {
		_, isVariable := r.Root.Node.(*ir.Alloc)
		return isVariable && !r.Path.Has(Deref) || f.isNewAt(m.Instr, r) || f.hasFailedAt(m.Instr, r.Root)
	})
	sources := f.Sources(places, m.Instr)
	if max(len(m.Places), len(sources)) > 1 && slices.ContainsFunc(sources, Source.isLent) {
		places = slices.DeleteFunc(places, func(place Ref) bool { return f.isPassedOver(m, place, sources) })
		sources = f.Sources(places, m.Instr)
	}
	return slices.DeleteFunc(sources, func(s Source) bool { return s.Sharing != Same })
}

// hasFailedAt reports whether instr runs only if the call that makes root has returned an error, and so no object.
func (f *Func) hasFailedAt(instr ir.Instruction, root Root) bool {
	c := f.CallOf(root.Node)
	if c == nil || c.API.Verb == 0 || errorIndex(c.Signature()) < 0 {
		return false
	}
	err := c.Result(errorIndex(c.Signature()))
	return err != nil && f.beliefsAt(instr).about(err) == NonZero
}

func (f *Func) summariseMutations() []Changed {
	var changes []Changed
	for _, member := range f.withClosures() {
		for _, m := range member.Mutations() {
			for _, source := range member.Shared(m) {
				// The state of a controller or a client is nobody's object, and would crowd the summary.
				slot, ok := f.parameterSlot(source.Ref)
				if _, _, inObject := source.Ref.Split(); ok && (inObject || kube.IsData(f.IR.Params[slot.Index].Type())) {
					changes = addChanged(changes, Changed{
						Slot: slot, Place: f.PlaceOf(m), Via: m.Via, When: f.guardOf(m.Instr), site: m.Site,
						Tidies: m.Tidies, Empties: m.Empties, InMap: m.InMap, Creates: m.Creates,
					})
				}
			}
		}
	}
	return changes
}

// addChanged keeps one entry for each slot, which says only what holds for all its changes.
func addChanged(changes []Changed, c Changed) []Changed {
	if i := slices.IndexFunc(changes, func(known Changed) bool { return known.Slot == c.Slot }); i >= 0 {
		changes[i].Tidies = changes[i].Tidies && c.Tidies
		changes[i].Empties = changes[i].Empties && c.Empties
		changes[i].Creates = changes[i].Creates && c.Creates
		changes[i].InMap = changes[i].InMap || c.InMap
		if changes[i].When != c.When {
			changes[i].When = Guard{}
		}
	} else if len(changes) < maxSummary {
		changes = append(changes, c)
	}
	return changes
}

// withClosures returns f and its closures at any depth.
func (f *Func) withClosures() []*Func {
	all := []*Func{f}
	for i := 0; i < len(all); i++ {
		for _, closure := range all[i].IR.AnonFuncs {
			all = append(all, f.Package.funcs[closure])
		}
	}
	return all
}
