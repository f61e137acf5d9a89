package admission

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Diff is a call that makes a JSON patch of the difference between two documents.
type Diff struct {
	Occurrence
	From, To Deps
}

func (e *evaluation) noteDiff(c *program.Call) {
	if kube.MakesDiff(c.Callee) && len(c.Args) == 2 {
		e.addDiff(Diff{From: e.valueOf(c.Args[0]).Deps, To: e.valueOf(c.Args[1]).Deps}, c.Instr)
	}
	// Such as slices.DeleteFunc.
	if len(c.Passed()) > 0 && slices.ContainsFunc(c.Operands(), func(v ir.Value) bool { return kube.IsPatchList(v.Type()) }) {
		e.readsPatch = true
	}
}

func (e *evaluation) inheritDiffs(s *Summary, at ir.Instruction, inputs []ir.Value, call invocation) {
	e.readsPatch = e.readsPatch || s.ReadsPatch
	for _, d := range s.Diffs {
		e.addDiff(Diff{e.inherit(d.Occurrence, inputs, call), d.From.given(call), d.To.given(call)}, at)
	}
}

// addDiff keeps a diff that may be one of the request as it came with the whole object.
func (e *evaluation) addDiff(d Diff, at ir.Instruction) {
	if d.From.isOnly(kube.Whole) && d.From.BuiltIn == "" && d.From.decoding(^Inputs(0)) == nil && d.To.Parts[kube.Whole] != 0 {
		d.Occurrence = e.occur(d.Occurrence, at)
		e.diffs[at] = append(e.diffs[at], d)
	}
}

// allDiffs returns one of each diff, however many ways lead to it.
func (e *evaluation) allDiffs() (all []Diff) {
	for _, at := range inOrder(e.diffs) {
		for _, d := range e.diffs[at] {
			if !slices.ContainsFunc(all, func(known Diff) bool {
				return *known.site == *d.site && known.Requests == d.Requests && known.From.Parts == d.From.Parts && known.To.Parts == d.To.Parts && known.To.BuiltIn == d.To.BuiltIn
			}) {
				all = append(all, d)
			}
		}
	}
	return all
}

func (h *Handler) findRoundTrips() {
	for _, d := range h.eval.pkg.summaryOf(h.Func).Diffs {
		if d.From.isWhole(newObject) && d.To.Parts[kube.Whole]&h.new != 0 && d.To.BuiltIn != "" && d.Requests.Has(h.Requests&(Create|updates)) {
			h.RoundTrips = append(h.RoundTrips, d)
		}
	}
}

// ReadsPatch reports whether the handler, or a helper, looks at the operations of a patch, as it must to leave some out.
func (h *Handler) ReadsPatch() bool { return h.eval.readsPatch }
