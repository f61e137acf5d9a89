package admission

import (
	"cmp"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Lookup is a Get of one object, with what comes of it if that object is gone.
type Lookup struct {
	Occurrence
	Kind    string // "object" if it is unknown
	Key     Inputs // those whose content names the object
	Outcome Outcome

	call ir.Instruction // of the function itself, which is the Get or leads to it
	end  *ir.Return
}

// Call returns the handler's call that is the Get, or leads to it.
func (l Lookup) Call() ir.Instruction { return l.call }

// A Relay says what a function returns when it is given an error, or a list with some.
type Relay struct {
	Input   int
	Outcome Outcome
}

func (e *evaluation) noteLookup(c *program.Call) {
	last := program.ErrorIndex(c.Signature())
	// A namespace outlasts the objects in it.
	if c.API.Verb != kube.Get || c.API.Store || last < 0 || c.Kind() == "Namespace" {
		return
	}
	l := Lookup{Kind: cmp.Or(c.Kind(), "object"), Outcome: append(make(Outcome, last), paths.NonZero)}
	for _, arg := range c.Args[1:cmp.Or(c.API.Object, len(c.Args))] {
		l.Key |= e.valueOf(arg).Deps.content()
	}
	e.addLookup(l, c.Instr)
}

func (e *evaluation) inheritLookups(s *Summary, at ir.Instruction, inputs []ir.Value, call invocation) {
	var constants Inputs
	for i, input := range inputs {
		if is.A[*ir.Const](program.Unwrap(input)) {
			constants |= parameter(i)
		}
	}
	for _, l := range s.Lookups {
		if l.Condition.inputs()&constants&^(l.Flags.Set|l.Flags.Unset) != 0 {
			continue // the caller may have asked for the checks of a create
		}
		l.Occurrence, l.Key = e.inherit(l.Occurrence, inputs, call), whole(l.Key).given(call).content()
		e.addLookup(l, at)
	}
}

// addLookup keeps a lookup that a deletion can reach. A value in a context may stand for the operation.
func (e *evaluation) addLookup(l Lookup, at ir.Instruction) {
	if l.Occurrence = e.occur(l.Occurrence, at); l.Key != 0 && l.Requests.Has(Deleting) && !l.Condition.FromContext && is.A[*ir.Call](at) {
		l.Condition = Deps{Parts: l.Condition.Parts} // no trace shows it
		e.lookups[at] = append(e.lookups[at], l)
	}
}

// allLookups returns the lookups whose missing object decides on a result. Of those with the same outcome, the least conditional do for all.
func (e *evaluation) allLookups() (all []Lookup) {
	for _, at := range inOrder(e.lookups) {
		c := e.CallOf(at)
		for _, l := range e.lookups[at] {
			l.call = at
			l.Outcome, l.end = e.outcomeAfter(c, l.Outcome)
			if l.Outcome != nil && !slices.ContainsFunc(all, func(known Lookup) bool {
				return known.covers(l.Occurrence) && l.Key&^known.Key == 0 && slices.Equal(known.Outcome, l.Outcome)
			}) {
				all = append(all, l)
			}
		}
	}
	return all
}

func (e *evaluation) relays() (all []Relay) {
	for i, param := range e.IR.Params {
		if t := param.Type(); kube.IsError(t) || isErrorList(t) {
			if outcome, _ := e.outcomeFrom(e.IR.Blocks[0].Instrs[0], failure{}.with(param, paths.NonZero), nil); outcome != nil {
				all = append(all, Relay{i, outcome})
			}
		}
	}
	return all
}

func (h *Handler) findLookups() {
	results := h.Func.IR.Signature.Results()
	for _, l := range h.eval.pkg.summaryOf(h.Func).Lookups {
		denies := false
		for i, outcome := range l.Outcome {
			denies = denies || outcome == paths.NonZero && isVerdict(results.At(i).Type())
		}
		if denies && l.Key&h.new != 0 && h.Requests.Has(Deleting) && !h.MayBeCreateOnly {
			h.Lookups = append(h.Lookups, l)
		}
	}
}

// MaySpare reports whether the handler may leave out a lookup for an update that only removes a finalizer. It may if that depends
// on the old object, the finalizers, the deletion, the user, or what code that is out of sight makes of the object.
func (h *Handler) MaySpare(l Lookup) bool {
	parts := l.Condition.Parts
	return h.Conditional || l.Flags.Unset&h.old != 0 || l.Condition.content()&h.old != 0 || l.Key&h.old != 0 || l.Condition.inputs()&requester != 0 ||
		(parts[kube.FinalizerPart]|parts[kube.DeletionPart]|parts[kube.UnknownPart])&h.new != 0 || parts[kube.DeletionPart]&h.old != 0
}
