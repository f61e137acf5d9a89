package admission

import (
	"go/ast"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An Act is what a witness does with the inputs that it reads.
type Act uint8

const (
	decoding Act = iota
	checking
	steering // a comparison that only leads to the verdict on one object
)

// A Witness is a place that decodes or tests inputs on the way to a value. Traces are made from these.
type Witness struct {
	Act      Act
	Parts    [kube.PartCount]Inputs
	OnUpdate bool           // an update can get there
	Calls    []finding.Step // that lead there, from the outermost
	Pos      finding.SourcePos
}

// Witnesses holds the latest witness for each act and each set of parts, in the order in which they came. It is never changed.
type Witnesses []*Witness

// These only shorten traces. A finding rests on which parts of which inputs have been tested, and [Witnesses.spare] keeps that.
const (
	maxWitnesses = 12
	maxCalls     = 4 // in one chain of a trace
)

func (w *Witness) reads() Deps { return Deps{Parts: w.Parts} }

// matters reports whether w reads anything that a finding could rest on.
func (w *Witness) matters() bool {
	if w.Act == decoding {
		return w.reads().isOnly(kube.Whole)
	}
	return w.reads().content()|w.Parts[kube.VersionPart] != 0
}

// with returns ws and later ones together.
func (ws Witnesses) with(later ...*Witness) Witnesses {
	if len(ws) == 0 && len(later) < 2 {
		return later
	}
	if !slices.ContainsFunc(later, func(w *Witness) bool { return !slices.Contains(ws, w) }) {
		return ws
	}
	all := append(make(Witnesses, 0, len(ws)+len(later)), ws...)
	for _, w := range later {
		if !slices.Contains(all, w) {
			all = append(slices.DeleteFunc(all, func(v *Witness) bool { return v.Act == w.Act && v.Parts == w.Parts && v.OnUpdate == w.OnUpdate }), w)
		}
	}
	for i := all.spare(); i >= 0; i = all.spare() {
		all = slices.Delete(all, i, i+1)
	}
	return all
}

// spare returns the index of a witness that a long list can do without, as the others test all that it does, or -1.
func (ws Witnesses) spare() int {
	if len(ws) <= maxWitnesses {
		return -1
	}
	var once, twice [kube.PartCount]Inputs
	for _, w := range ws {
		if w.Act != decoding && w.OnUpdate && w.reads().inputs() != parameter(0) { // a caller may drop a test of the receiver
			for part, inputs := range w.Parts {
				once[part], twice[part] = once[part]|inputs, twice[part]|once[part]&inputs
			}
		}
	}
	isSpare := func(w *Witness) bool {
		return w.Act != decoding && (!w.OnUpdate || w.reads().or(Deps{Parts: twice}).Parts == twice)
	}
	// Comparisons are rare, and traces need them, as they do the latest tests.
	i := slices.IndexFunc(ws[:maxWitnesses/2], func(w *Witness) bool { return w.reads().inputs().count() == 1 && isSpare(w) })
	if i < 0 && len(ws) > 2*maxWitnesses {
		return slices.IndexFunc(ws, isSpare)
	}
	return i
}

// given translates a callee's witnesses into the terms of its caller.
func (ws Witnesses) given(call invocation) (translated Witnesses) {
	for _, own := range ws {
		w := &Witness{Act: own.Act, Parts: own.reads().given(call).Parts, OnUpdate: own.OnUpdate && call.onUpdate, Pos: own.Pos}
		// A receiver in which several inputs have been put, such as a pool, can be tested for anything.
		isVague := call.isMethod && own.reads().inputs() == parameter(0) && w.reads().inputs().count() > 1
		if w.matters() && !isVague {
			w.Calls = call.leadsTo(own.Calls)
			translated = append(translated, w)
		}
	}
	return translated
}

// leadsTo returns a chain of calls with this one before it. A long chain loses its middle.
func (call invocation) leadsTo(calls []finding.Step) []finding.Step {
	if call.step.Note == "" {
		return calls
	}
	return append([]finding.Step{call.step}, calls[max(0, len(calls)+1-maxCalls):]...)
}

func (ws Witnesses) unpaired() Witnesses {
	ws = slices.Clone(ws)
	for i, w := range ws {
		if w.Act == checking && w.reads().content().count() > 1 {
			ws[i] = &Witness{steering, w.Parts, w.OnUpdate, w.Calls, w.Pos}
		}
	}
	return ws
}

// latest returns the last of the witnesses that match, or nil.
func (ws Witnesses) latest(match func(*Witness) bool) *Witness {
	for _, w := range slices.Backward(ws) {
		if match(w) {
			return w
		}
	}
	return nil
}

// steps returns the calls that lead to w, and then w with a note. There are none for nil.
func (w *Witness) steps(note string) []finding.Step {
	if w == nil {
		return nil
	}
	return append(slices.Clone(w.Calls), finding.Step{Pos: w.Pos, Note: note})
}

// witness returns d, which instr reads, with instr as a witness.
func (e *evaluation) witness(instr ir.Instruction, act Act, d Deps) Deps {
	if w := (&Witness{Act: act, Parts: d.Parts, OnUpdate: e.here().requests.Has(updates)}); w.matters() {
		w.Pos = e.posOf(instr)
		d.Witnesses = d.Witnesses.with(w)
	}
	return d
}

// firstTestedAt makes instr a witness of d, unless it only looks at the outcome of earlier tests, as err != nil does.
func (e *evaluation) firstTestedAt(instr ir.Instruction, d Deps) Deps {
	var tested Deps
	for _, w := range d.Witnesses {
		if w.Act != decoding {
			tested = tested.or(w.reads())
		}
	}
	if d.inputs()&^tested.inputs() == 0 && d.settable()&^tested.settable() == 0 {
		return d
	}
	return e.witness(instr, checking, d)
}

// posOf returns where instr is. One that the language implies is placed at an operand, or else at its function.
func (e *evaluation) posOf(instr ir.Instruction) finding.SourcePos {
	source := instr.Source()
	if is.A[*ir.Return](instr) && !is.A[*ast.ReturnStmt](source) {
		return e.Package.PosOf(e.Syntax().End() - 1)
	}
	for _, operand := range instr.Operands(nil) {
		if made, ok := (*operand).(ir.Instruction); ok && source == nil {
			source = made.Source()
		}
	}
	if source == nil {
		source = e.Syntax()
	}
	return e.Package.PosOf(source.Pos())
}

func (e *evaluation) stepAt(instr ir.Instruction, note string) finding.Step {
	return finding.Step{Pos: e.posOf(instr), Note: note}
}

func (e *evaluation) callStep(c *program.Call) finding.Step {
	if c.Callee == nil {
		return e.stepAt(c.Instr, "a closure is called here")
	}
	return e.stepAt(c.Instr, c.Callee.Name()+" is called here")
}
