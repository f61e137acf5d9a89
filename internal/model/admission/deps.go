package admission

import (
	"iter"
	"math/bits"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Inputs is a set of the things that a function computes from: the members of
// the admission request, then its parameters and the variables that it captures.
type Inputs uint16

// The members of the request, which mean the same in every function.
const (
	oldObject Inputs = 1 << iota
	newObject
	requester

	requestInputs = 3
	maxInputs     = 16
	bothObjects   = oldObject | newObject
)

// parameter returns the i'th parameter as a set, which is empty past the few that fit.
func parameter(i int) Inputs { return 1 << (requestInputs + i) }

func (s Inputs) indexes() iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; s != 0 && yield(bits.TrailingZeros16(uint16(s))); s &= s - 1 {
		}
	}
}

func (s Inputs) count() int { return bits.OnesCount16(uint16(s)) }

// Pairs holds, for each input, the others that it was weighed against.
type Pairs [maxInputs]Inputs

func (p *Pairs) add(a, b Inputs) {
	// Two values that may each come from either object, such as an error and the test of it, may well come from the same one.
	shared := a & b
	for i := range (a | b).indexes() {
		switch {
		case shared&(1<<i) != 0:
			p[i] |= (a | b) &^ shared
		case a&(1<<i) != 0:
			p[i] |= b
		default:
			p[i] |= a
		}
	}
}

func (p Pairs) has(a, b Inputs) bool {
	for i := range a.indexes() {
		if p[i]&b != 0 {
			return true
		}
	}
	return false
}

// Deps says what a value is computed from.
type Deps struct {
	Parts [kube.PartCount]Inputs
	// Contents and Versions hold the inputs that decide it together. An error that is
	// due to either the old object or the new one has both in Parts, but no pair.
	Contents, Versions Pairs
	PatchText          bool // it is made from the text of a JSON patch operation
	Witnesses          Witnesses
}

func whole(inputs Inputs) (d Deps) {
	d.Parts[kube.Whole] = inputs
	return d
}

// isWhole reports whether d is all of the given inputs, and nothing else.
func (d Deps) isWhole(inputs Inputs) bool { return d.Parts == whole(inputs).Parts }

// content returns the inputs of which d reads something that another writer may have changed.
func (d Deps) content() Inputs { return d.Parts[kube.LabelPart] | d.contentBesideLabels() }

func (d Deps) contentBesideLabels() Inputs {
	return d.Parts[kube.Whole] | d.Parts[kube.SettablePart] | d.Parts[kube.ObservedPart] | d.Parts[kube.FinalizerPart] | d.Parts[kube.UnknownPart]
}

// settable returns the inputs of which d reads what a client or a webhook sets.
func (d Deps) settable() Inputs { return d.Parts[kube.SettablePart] | d.Parts[kube.LabelPart] }

func (d Deps) inputs() (all Inputs) {
	for _, inputs := range d.Parts {
		all |= inputs
	}
	return all
}

// isOnly reports whether d reads the given part and no other.
func (d Deps) isOnly(part kube.Part) bool {
	found := d.Parts[part] != 0
	d.Parts[part] = 0
	return found && d.inputs() == 0
}

// or returns the dependencies of a value that is either d or e.
func (d Deps) or(e Deps) Deps {
	for i := range d.Parts {
		d.Parts[i] |= e.Parts[i]
	}
	for i := range d.Contents {
		d.Contents[i] |= e.Contents[i]
		d.Versions[i] |= e.Versions[i]
	}
	d.PatchText, d.Witnesses = d.PatchText || e.PatchText, d.Witnesses.with(e.Witnesses...)
	return d
}

// and returns the dependencies of a value that d and e decide together.
func (d Deps) and(e Deps) Deps {
	both := d.or(e)
	both.Contents.add(d.content(), e.content())
	both.Versions.add(d.Parts[kube.VersionPart], e.Parts[kube.VersionPart])
	return both
}

// narrow returns the dependencies of one part of d. A part of a part stays what it was, except for a template's labels.
func (d Deps) narrow(part kube.Part) Deps {
	inputs := d.Parts[kube.Whole]
	if d.Parts[kube.Whole] = 0; part == kube.LabelPart {
		inputs |= d.Parts[kube.SettablePart] | d.Parts[kube.UnknownPart]
		d.Parts[kube.SettablePart], d.Parts[kube.UnknownPart] = 0, 0
	}
	d.Parts[part] |= inputs
	return d
}

// An invocation is a run of a summarised function.
type invocation struct {
	args     []Value
	isMethod bool
	onUpdate bool         // an update can get there
	step     finding.Step // the call, if the source has one
}

// actual returns what the callee's i'th input stands for.
func (call invocation) actual(i int) Deps {
	if i < requestInputs {
		return whole(1 << i)
	} else if i-requestInputs < len(call.args) {
		return call.args[i-requestInputs].Deps
	}
	return Deps{}
}

// given translates d from a callee's terms into those of its caller.
func (d Deps) given(call invocation) (result Deps) {
	actual := call.actual
	for part, inputs := range d.Parts {
		for i := range inputs.indexes() {
			result = result.or(actual(i).narrow(kube.Part(part)))
		}
	}
	result.PatchText, result.Witnesses = result.PatchText || d.PatchText, result.Witnesses.with(d.Witnesses.given(call)...)
	for i := range maxInputs {
		for j := range d.Contents[i].indexes() {
			result.Contents.add(actual(i).content(), actual(j).content())
		}
		for j := range d.Versions[i].indexes() {
			result.Versions.add(actual(i).Parts[kube.Whole], actual(j).Parts[kube.Whole])
		}
	}
	return result
}

// unpaired returns d without what it says about inputs that were weighed against each other.
func (d Deps) unpaired() Deps { return Deps{Parts: d.Parts, Witnesses: d.Witnesses.unpaired()} }

// besideRequest returns what d reads of a function's parameters.
func (d Deps) besideRequest() Deps {
	for i := range d.Parts {
		d.Parts[i] &^= bothObjects | requester
	}
	return d.unpaired()
}
