package admission

import (
	"cmp"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// examinedBy returns the inputs whose content instr tests or hands on. A log line, a message or a decoder does neither.
func (e *evaluation) examinedBy(instr ir.Instruction) (inputs Inputs) {
	var operands []ir.Value
	part := kube.UnknownPart
	switch instr := instr.(type) {
	case *ir.If, *ir.ConstantSwitch:
		return e.values[instr.ID()].Deps.content()
	case *ir.Return:
		operands = instr.Results
	case *ir.MakeClosure:
		operands = instr.Bindings
	case ir.CallInstruction:
		c := e.CallOf(instr)
		if !kube.IsLogging(c.Callee) && kube.ErrorUseOf(c.Callee) == 0 && kube.RoleOf(c.Callee) != kube.Decodes {
			operands, part = c.Operands(), kube.PartReadBy(c.Callee)
		}
	}
	for _, operand := range operands {
		if inputs |= e.valueOf(operand).Deps.narrow(part).content(); kube.IsRequest(operand.Type()) {
			return bothObjects
		}
	}
	return inputs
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
