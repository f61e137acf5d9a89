package admission

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An AddMode is the way in which a finalizer gets onto the list.
type AddMode uint8

// The modes.
const (
	AddsIfMissing AddMode = iota
	Appends               // without a look at the list
	Replaces              // drops what was there
)

// An Injection is a place where a finalizer is added to an object.
type Injection struct {
	Occurrence
	Object  Inputs
	Mode    AddMode
	List    Inputs // the parameter that replaces the list, which a caller may have made from the old one
	Name    string // the finalizer, if it is known
	NamedBy Inputs // the parameter that is the finalizer
}

// DependsOnSettable reports whether the spec, labels or annotations of the admitted object decide on j.
func (h *Handler) DependsOnSettable(j Injection) bool { return j.Condition.settable()&h.new != 0 }

// DependsOnUnseen reports whether code that is out of sight decides on j from the admitted object. It may test anything.
func (h *Handler) DependsOnUnseen(j Injection) bool {
	return j.Condition.Parts[kube.UnknownPart]&h.new != 0
}

// allInjections returns one of each injection, however many ways lead to it.
func (e *evaluation) allInjections() (all []Injection) {
	for _, instr := range inOrder(e.injections) {
		for _, j := range e.injections[instr] {
			if slices.ContainsFunc(all, j.repeats) {
				continue
			} else if len(all) == maxInjections {
				e.giveUp(maxInjections, "ways to add a finalizer")
				return all
			}
			all = append(all, j)
		}
	}
	return all
}

func (j Injection) repeats(k Injection) bool {
	return j.Pos == k.Pos && *j.site == *k.site && j.Object == k.Object && j.Mode == k.Mode && j.Requests == k.Requests &&
		j.Condition.Parts == k.Condition.Parts && j.Flags == k.Flags && j.List == k.List && j.Name == k.Name && j.NamedBy == k.NamedBy
}

// place puts j in the current block, as done by at.
func (e *evaluation) place(j Injection, at ir.Instruction) Injection {
	if j.Occurrence = e.occur(j.Occurrence, at); j.Condition.Parts[kube.FinalizerPart] != 0 && j.Mode == Appends {
		j.Mode = AddsIfMissing
	}
	return j
}

func (e *evaluation) inheritInjections(s *Summary, at ir.Instruction, inputs []ir.Value, call invocation) {
	for _, j := range s.Injections {
		j.Object, j.Occurrence = whole(j.Object).given(call).Parts[kube.Whole], e.inherit(j.Occurrence, inputs, call)
		list, namedBy, adds := j.List, j.NamedBy, true
		j.List, j.NamedBy = 0, 0
		for i, input := range inputs {
			if input != nil && namedBy == parameter(i) {
				j = e.named(j, input)
			}
			if input != nil && list == parameter(i) && j.Mode == Replaces {
				j.Mode, adds = e.modeOf(input)
				j.List = e.asInput(input)
			}
		}
		if j.Object != 0 && adds {
			e.injections[at] = append(e.injections[at], e.place(j, at))
		}
	}
}

// noteInjection records whether instr itself adds a finalizer to an input.
func (e *evaluation) noteInjection(instr ir.Instruction) {
	j, adds := e.patchesFinalizers(instr)
	if store, ok := instr.(*ir.Store); ok {
		if field, ok := store.Addr.(*ir.FieldAddr); ok && kube.IsMetadata(field.X.Type()) {
			j, adds = e.setsList(e.valueOf(field).Deps.Parts[kube.FinalizerPart], store.Val)
		}
	} else if c := e.CallOf(instr); c != nil && kube.IsAddFinalizer(c.Callee) {
		j, adds = e.named(Injection{Object: e.valueOf(c.Args[0]).Deps.Parts[kube.Whole]}, c.Args[1]), true
	} else if c != nil && c.Effect.Action == kube.Sets && c.Effect.Field == kube.Finalizers {
		j, adds = e.setsList(e.valueOf(c.Args[0]).Deps.Parts[kube.Whole], c.Args[1])
	}
	if adds && j.Object != 0 {
		e.injections[instr] = []Injection{e.place(j, instr)}
	}
}

// setsList returns the injection that gives an object a new list of finalizers, if that adds one.
func (e *evaluation) setsList(object Inputs, list ir.Value) (j Injection, adds bool) {
	j = Injection{Object: object, List: e.asInput(list)}
	j.Mode, adds = e.modeOf(list)
	if c := e.CallOf(program.Unwrap(list)); c != nil && c.Builtin == "append" {
		list = c.Args[1]
	}
	if entries := program.Elements(list); len(entries) == 1 {
		j = e.named(j, entries[0])
	}
	return j, adds
}

func (e *evaluation) named(j Injection, finalizer ir.Value) Injection {
	j.Name, j.NamedBy = program.StringOf(finalizer), e.asInput(finalizer)
	return j
}

// dropIdleConditions takes the condition off an injection whose finalizer the handler may add anyway, as it may then decide nothing.
func (h *Handler) dropIdleConditions() {
	all := slices.Clone(h.Injections)
	for i, j := range all {
		addsAnyway := func(k Injection) bool {
			return (j.Name == k.Name || j.Name == "" || k.Name == "") && j.Requests&(Create|Current)&^k.Requests == 0 &&
				!h.DependsOnSettable(k) && !h.DependsOnUnseen(k) && k.Condition.inputs()&requester == 0
		}
		if slices.ContainsFunc(all, addsAnyway) {
			parts := &h.Injections[i].Condition.Parts
			parts[kube.SettablePart], parts[kube.LabelPart] = 0, 0
		}
	}
}

// asInput returns the input that v is, if any.
func (e *evaluation) asInput(v ir.Value) Inputs {
	if i := slices.Index(e.inputs, program.Unwrap(v)); i >= 0 {
		return parameter(i)
	}
	return 0
}

// modeOf says how a new list of finalizers adds one, if it does.
func (e *evaluation) modeOf(list ir.Value) (mode AddMode, adds bool) {
	list = program.Unwrap(list)
	switch v := e.valueOf(list); {
	case v.Deps.Parts[kube.FinalizerPart] != 0 && v.Growth == grownIfMissing:
		return AddsIfMissing, true
	case v.Deps.Parts[kube.FinalizerPart] != 0:
		return Appends, v.Growth == grownBlindly
	case program.Elements(list) == nil && !is.A[*ir.Parameter](list):
		return 0, false
	case e.here().control.Parts[kube.FinalizerPart] != 0:
		// Whether the test is for an empty list cannot be told, so the author is believed.
		return AddsIfMissing, true
	}
	return Replaces, true
}

// growth says whether a call to append puts an entry from elsewhere on a list of strings that is read from an input.
func (e *evaluation) growth(c *program.Call) Growth {
	list, entries := c.Args[0], c.Args[1]
	if program.Elements(list) != nil {
		list, entries = entries, list
	}
	slice, ok := list.Type().Underlying().(*types.Slice)
	if !ok || !program.IsBasicOf(slice.Elem(), types.IsString) || program.Elements(entries) == nil {
		return 0
	}
	// In a helper, the list is a parameter, and so is whole.
	listOf := func(v ir.Value) Inputs {
		parts := e.valueOf(v).Deps.Parts
		return parts[kube.FinalizerPart] | parts[kube.Whole]
	}
	source, control := listOf(list), e.here().control
	switch {
	case source == 0:
		return 0
	case slices.ContainsFunc(program.Elements(entries), func(entry ir.Value) bool { return listOf(entry)&source != 0 }):
		return 0 // a filter, which copies the entries that stay
	case control.Parts[kube.FinalizerPart]&source != 0, control.content()&e.valueOf(list).Deps.Parts[kube.Whole] != 0:
		return grownIfMissing
	}
	return grownBlindly
}
