package admission

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Inputs is a set of the things that a function computes from: the members of
// the admission request, then its parameters and the variables that it captures.
type Inputs uint64

// The members of the request, which mean the same in every function.
const (
	oldObject Inputs = 1 << iota
	newObject
	requester

	requestInputs = 3
	maxInputs     = 64 - requestInputs // parameters and captured variables
	bothObjects   = oldObject | newObject
)

// parameter returns the i'th parameter as a set, which is empty past [maxInputs].
func parameter(i int) Inputs { return 1 << (requestInputs + i) }

func (s Inputs) indexes() iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; s != 0 && yield(bits.TrailingZeros64(uint64(s))); s &= s - 1 {
		}
	}
}

func (s Inputs) count() int { return bits.OnesCount64(uint64(s)) }

// Pairs holds, for each input, the others that it was weighed against. It is nil if there are none, and is never changed.
// Most pairs go both ways. One from a to b alone is a test of whether a is the lesser.
type Pairs []Inputs

// with returns p and the pairs from a to b. Two values that may each come
// from either object, such as an error and the test of it, may well come from the same one.
func (p Pairs) with(a, b Inputs) Pairs { return p.plus(a&^b, b).plus(a&b, b&^a) }

func (p Pairs) plus(from, to Inputs) Pairs {
	for i := range from.indexes() {
		if to != 0 && (i >= len(p) || to&^p[i] != 0) {
			p = slices.Concat(p, make(Pairs, max(0, i+1-len(p))))
			p[i] |= to
		}
	}
	return p
}

func (p Pairs) or(q Pairs) Pairs {
	if p == nil {
		return q
	}
	for i, to := range q {
		p = p.plus(1<<i, to)
	}
	return p
}

// given returns the pairs of what the inputs stand for.
func (p Pairs) given(actual func(int) Inputs) (q Pairs) {
	for i, to := range p {
		for j := range to.indexes() {
			q = q.with(actual(i), actual(j))
		}
	}
	return q
}

func (p Pairs) leads(from, to Inputs) bool {
	for i := range from.indexes() {
		if i < len(p) && p[i]&to != 0 {
			return true
		}
	}
	return false
}

func (p Pairs) has(a, b Inputs) bool { return p.leads(a, b) || p.leads(b, a) }

// Deps says what a value is computed from.
type Deps struct {
	Parts [kube.PartCount]Inputs
	// Contents and Versions hold the inputs that decide it together. An error that is
	// due to either the old object or the new one has both in Parts, but no pair.
	Contents, Versions Pairs
	PatchText          bool   // it is made from the text of a JSON patch operation
	FromContext        bool   // it is made from a value in a context
	BuiltIn            string // the built-in type that all of an object has been held in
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

func (d Deps) versions() Inputs { return d.Parts[kube.VersionPart] }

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
	d.Contents, d.Versions = d.Contents.or(e.Contents), d.Versions.or(e.Versions)
	d.PatchText, d.FromContext = d.PatchText || e.PatchText, d.FromContext || e.FromContext
	d.BuiltIn, d.Witnesses = cmp.Or(d.BuiltIn, e.BuiltIn), d.Witnesses.with(e.Witnesses...)
	return d
}

// and returns the dependencies of a value that d and e decide together.
func (d Deps) and(e Deps) Deps {
	both := d.or(e)
	both.Contents = both.Contents.with(d.content(), e.content()).with(e.content(), d.content())
	both.Versions = both.Versions.with(d.versions(), e.versions()).with(e.versions(), d.versions())
	return both
}

// narrow returns the dependencies of one part of d. A part of a part stays what it was, except for a template's labels.
func (d Deps) narrow(part kube.Part) Deps {
	inputs := d.Parts[kube.Whole]
	if d.Parts[kube.Whole] = 0; part == kube.LabelPart {
		inputs |= d.Parts[kube.SettablePart] | d.Parts[kube.UnknownPart]
		d.Parts[kube.SettablePart], d.Parts[kube.UnknownPart] = 0, 0
	}
	if d.Parts[part] |= inputs; part != kube.Whole {
		d.BuiltIn = ""
	}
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
	result.BuiltIn, result.FromContext = cmp.Or(d.BuiltIn, result.BuiltIn), d.FromContext || result.FromContext
	result.Contents = result.Contents.or(d.Contents.given(func(i int) Inputs { return actual(i).content() }))
	result.Versions = result.Versions.or(d.Versions.given(func(i int) Inputs { return actual(i).Parts[kube.Whole] }))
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

// decoding returns the last place where d has been decoded from some of the inputs, or nil.
func (d Deps) decoding(inputs Inputs) *Witness {
	return d.Witnesses.latest(func(w *Witness) bool { return w.Act == decoding && w.Parts[kube.Whole]&^inputs == 0 })
}
