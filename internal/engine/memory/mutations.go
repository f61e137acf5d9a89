package memory

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Mutation is a change of memory in place: a store, a delete, a setter, or a helper that does one.
type Mutation struct {
	Instr     ir.Instruction
	Call      *program.Call // nil for a store
	Locations []Location
	Deep      finding.SourcePos // the line in a helper that makes the change; zero if Instr does
	Via       *program.CallPath // the calls that lead to Deep
	Site      ir.Instruction    // the instruction that makes the change; nil if it is in another package
	Removes   bool              // an entry is taken out of a list or map
	Traits

	when paths.ParamCondition // a helper's condition for the change, on a parameter that is passed on to it
}

// Traits say what sort of change a mutation is.
type Traits struct {
	Empties    bool // it stores nil, or an empty list, map or struct
	InMap      bool // an entry of a map is set or deleted
	InPlace    bool // the Locations hold maps or lists, whose entries are written too
	Normalizes bool // a field gets its default, a list is sorted, or kubectl's own annotation is dropped
	Creates    bool // the answer to a Create is decoded into the object
	Locked     bool // it is InMap, and a helper on the way holds a mutex
}

// and returns what holds for two changes of one location together.
func (t Traits) and(u Traits) Traits {
	return Traits{
		Empties: t.Empties && u.Empties, InPlace: t.InPlace && u.InPlace, Normalizes: t.Normalizes && u.Normalizes, Creates: t.Creates && u.Creates,
		InMap: t.InMap || u.InMap, Locked: (t.Locked || u.Locked) && t.Locked == t.InMap && u.Locked == u.InMap,
	}
}

// IsUnderLock reports whether f, or a helper on the way, holds a mutex while a map is written.
func (m Mutation) IsUnderLock(f *program.Func) bool { return m.Locked || paths.HoldsLock(f, m.Instr) }

// condition returns what the arguments of f must be for the change to be made.
func (m Mutation) condition(f *program.Func) paths.ParamCondition {
	own := paths.ParamConditionOf(f, m.Instr)
	if m.when.Constants != nil && f.Owner(m.Instr) == f && (own.Constants == nil || own.Field > 0) {
		return m.when
	}
	return own
}

// Mutations returns the mutations of f, without those of its closures.
func Mutations(f *program.Func) []Mutation {
	return *program.Once(&f.Memos, func(all *[]Mutation) { findMutations(f, all) })
}

func findMutations(f *program.Func, all *[]Mutation) {
	for instr := range f.Instructions() {
		m, call := OwnMutation(f, instr), f.CallOf(instr)
		if call != nil && call.API.Style == kube.Runtime && call.API.Verb != kube.Delete {
			m.Locations = Locations(f, call.Args[call.API.Object]) // the answer is decoded into the argument
			m.Creates = call.API.Verb == kube.Create
		}
		if len(m.Locations) > 0 {
			*all = append(*all, m)
		}
		if call == nil {
			continue
		}
		*all = append(*all, commonMutations(call)...)
		for _, run := range append(call.Passed(), call) {
			// A closure that is passed on has mutations of its own.
			if summary := run.CalleeSummary(); summary != nil && (run == call || !run.RunsClosure()) {
				*all = append(*all, mutationsBy(run, EffectsIn(summary).Changes)...)
			}
		}
	}
}

func mutationsBy(c *program.Call, changes []Changed) (all []Mutation) {
	for _, changed := range changes {
		if locs := Locate(c, changed.Location); len(locs) > 0 && !paths.RulesOut(c, changed.When) && !changesAGettersCopy(c, changed.Location) {
			m := Mutation{Instr: c.Instr, Call: c, Locations: locs, Deep: changed.Pos, Site: changed.site, Traits: changed.Traits, when: changed.When.Above(c)}
			m.Normalizes = m.Normalizes || IsDefault(c.In, c.Instr, locs)
			m.Via = c.Before(changed.Via)
			all = append(all, m)
		}
	}
	return all
}

// changesAGettersCopy reports whether a helper for any kind changes the labels or annotations that it gets from an
// unstructured object, whose getters return new maps.
func changesAGettersCopy(c *program.Call, s SummaryLocation) bool {
	return s.Kind == InParam && s.Index < len(c.Args) && kube.IsUnstructured(program.Unwrap(c.Args[s.Index]).Type()) &&
		(s.Path.Within(FieldPath(kube.Labels)+Deref) || s.Path.Within(FieldPath(kube.Annotations)+Deref))
}

// OwnMutation returns what an instruction changes by itself or through a library function.
func OwnMutation(f *program.Func, instr ir.Instruction) Mutation {
	m := Mutation{Instr: instr, Site: instr, Call: f.CallOf(instr)}
	switch instr := instr.(type) {
	case *ir.Store:
		m.Locations, m.Empties = Locations(f, instr.Addr), isEmptyValue(instr.Val)
		m.Normalizes = IsDefault(f, instr, m.Locations)
	case *ir.MapUpdate:
		m.Locations, m.InMap = Extend(Locations(f, instr.Map), Entry), true
	case ir.CallInstruction:
		c := m.Call
		m.Normalizes = c.Effect.Reorders || c.Builtin == "delete" && program.StringOf(c.Args[1]) == kube.LastApplied
		m.Removes = c.Effect.Removes || c.Builtin == "delete" || c.Builtin == "clear"
		switch action := c.Effect.Action; {
		case c.Builtin == "delete", c.Builtin == "clear", c.Builtin == "copy", action == kube.ChangesEntries,
			c.Builtin == "append" && isTruncated(c.Args[0]):
			m.Locations = Extend(Locations(f, c.Args[0]), Entry)
			_, m.InMap = c.Args[0].Type().Underlying().(*types.Map)
		case action == kube.DeepCopiesInto:
			m.Locations = Locations(f, c.Args[1])
		case action == kube.ChangesNested:
			m.Locations, m.InMap = nestedField(f, c), true
		case action == kube.Sets, action == kube.Changes:
			m.Locations, m.InPlace = Locations(f, c.Args[c.Effect.Arg]), c.Effect.InPlace
			// An unstructured object keeps all its fields in maps.
			m.InMap = action == kube.Changes && FieldPath(c.Effect.Field).In(kube.Labels, kube.Annotations) || kube.IsUnstructured(program.Unwrap(c.Args[c.Effect.Arg]).Type())
			if c.Effect.Field != "" {
				m.Locations = Extend(m.Locations, FieldPath(c.Effect.Field))
			}
			if action == kube.Sets {
				m.Empties, m.Normalizes = isEmptyValue(c.Args[1]), IsDefault(f, instr, m.Locations)
			}
		}
	}
	return m
}

// PosOf returns where the store or the library call of a mutation of f is, which may be in a helper.
func PosOf(f *program.Func, m Mutation) finding.SourcePos {
	return cmp.Or(m.Deep, f.Package.PosOf(m.Instr.Pos()))
}

// isEmptyValue reports whether v is nil, or a new list, map or struct that nothing fills before it is stored.
func isEmptyValue(v ir.Value) bool {
	switch v.(type) {
	case *ir.MakeMap, *ir.Alloc:
		return len(*v.Referrers()) == 1
	}
	return program.IsEmptySlice(v)
}

// isTruncated reports whether v is s[:n], so that appending to it overwrites the rest of s.
func isTruncated(v ir.Value) bool {
	slice, ok := v.(*ir.Slice)
	return ok && slice.High != nil && slice.Max == nil
}

// nestedField returns the field that a call like SetNestedField(u.Object, v, "spec", "size")
// changes, spelt as the field of a typed object.
func nestedField(f *program.Func, c *program.Call) []Location {
	var names []string
	for _, key := range c.Variadic() {
		name := program.StringOf(key)
		if name == "" {
			break
		}
		if name == "metadata" && names == nil {
			name = kube.Metadata
		}
		names = append(names, strings.ToUpper(name[:1])+name[1:])
	}
	var locs []Location
	for _, content := range Locations(f, c.Args[0]) {
		if object, field, _ := content.Split(); field == FieldPath(kube.Content)+Deref && names != nil {
			locs = Union(locs, object.Plus(FieldPath(strings.Join(names, "."))))
		} else {
			locs = Union(locs, content.Plus(Entry))
		}
	}
	return locs
}

// Shared returns the sources whose own memory the mutation changes.
func Shared(f *program.Func, m Mutation) []Provenance {
	locs := slices.DeleteFunc(slices.Clone(m.Locations), func(r Location) bool {
		_, isVariable := r.Root.Node.(*ir.Alloc)
		return isVariable && !r.Path.Has(Deref) || isNewAt(f, m.Instr, r) || hasFailedAt(f, m.Instr, r.Root)
	})
	sources := provenanceOf(f, locs, m.Instr, true)
	if max(len(m.Locations), len(sources)) > 1 && slices.ContainsFunc(sources, Provenance.isLent) {
		locs = slices.DeleteFunc(locs, func(loc Location) bool { return isPassedOver(f, m, loc, sources) })
		sources = provenanceOf(f, locs, m.Instr, true)
	}
	sources = slices.DeleteFunc(sources, func(s Provenance) bool { return s.Sharing != Same })
	if m.InPlace && !slices.ContainsFunc(sources, Provenance.isLent) { // it may be a shallow copy
		m.Locations, m.InPlace = Follow(f, m.Locations, Deref+Entry, m.Instr), false
		return Shared(f, m)
	}
	return sources
}

// hasFailedAt reports whether instr runs only if the call that makes root has returned an error, and so no object.
func hasFailedAt(f *program.Func, instr ir.Instruction, root Root) bool {
	c := f.CallOf(root.Node)
	if c == nil || c.API.Verb == 0 || program.ErrorIndex(c.Signature()) < 0 {
		return false
	}
	err := c.Result(program.ErrorIndex(c.Signature()))
	return err != nil && paths.ZeronessAt(f, err, instr) == paths.NonZero
}

func summariseMutations(f *program.Func) []Changed {
	var changes []Changed
	index := map[SummaryLocation]int{}
	for _, member := range f.WithClosures() {
		for _, m := range Mutations(member) {
			for _, source := range Shared(member, m) {
				// The state of a controller or a client is nobody's object, and would crowd the summary.
				slot, ok := AsParameter(f, source.Location)
				if _, _, inObject := source.Location.Split(); !ok || !inObject && !kube.IsData(f.IR.Params[slot.Index].Type()) {
					continue
				}
				c := Changed{Location: slot, Pos: PosOf(f, m), Via: m.Via, When: m.condition(f), Traits: m.Traits, site: m.Site}
				c.Locked, c.InPlace = m.InMap && m.IsUnderLock(member), m.InPlace && !strings.HasSuffix(string(slot.Path), string(Entry))
				if i, known := index[slot]; known {
					changes[i].Traits, changes[i].When = changes[i].and(c.Traits), changes[i].When.Or(c.When)
				} else {
					index[slot], changes = len(changes), append(changes, c)
				}
			}
		}
	}
	return changes
}
