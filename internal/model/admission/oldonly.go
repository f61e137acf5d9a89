package admission

import (
	"cmp"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// noteExamination takes code that is out of sight to test what it is given. A log line, a message or a decoder does not.
func (e *evaluation) noteExamination(c *program.Call) {
	if kube.IsLogging(c.Callee) || kube.ErrorUseOf(c.Callee) != 0 || kube.RoleOf(c.Callee) == kube.Decodes {
		return
	}
	part := kube.PartReadBy(c.Callee)
	for _, operand := range c.Operands() {
		if e.examine(e.valueOf(operand).Deps.narrow(part)); kube.IsRequest(operand.Type()) {
			e.examine(whole(bothObjects))
		}
	}
}

func (e *evaluation) examine(d Deps) {
	if e.here().requests.Has(updates) {
		e.examined |= d.content()
	}
}

// OldOnlyCheck returns a check of what a client has set in the old object, if the handler takes no look at the new one in an update.
func (h *Handler) OldOnlyCheck() (_ Check, ok bool) {
	if h.Kind != Validator && h.Kind != Responder || len(h.Callers) > 0 || h.MayBeCreateOnly || h.eval.examined&h.new != 0 {
		return Check{}, false
	}
	for _, c := range slices.Concat(h.Checks, h.earlyChecks) {
		// A raw handler that also gets deletes has only the old object for those.
		if c.reasons.settable()&h.old != 0 && c.Requests.Has(Current) && (h.Kind == Validator || !c.Requests.Has(other)) {
			return c, true
		}
	}
	return Check{}, false
}

// TestOfCreated returns where the handler, or its ValidateCreate, tests what a client has set in a created object, or nil.
func (h *Handler) TestOfCreated() *Witness {
	f, object := h.Func, h.new
	if h.Kind == Validator {
		if f = f.Package.FuncOf(kube.CreateValidatorBeside(f.Object())); f == nil {
			return nil
		}
		object = parameter(len(f.IR.Params) - 1)
	}
	var reasons Deps
	for i, result := range cmp.Or(h.eval.pkg.summaryOf(f), new(Summary)).Results {
		if isVerdict(f.IR.Signature.Results().At(i).Type()) {
			reasons = reasons.or(result.Deps)
		}
	}
	return reasons.Witnesses.latest(func(w *Witness) bool { return w.Act != decoding && w.reads().settable()&object != 0 })
}
