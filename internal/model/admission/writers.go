package admission

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

func isWriter(input ir.Value) bool { return kube.AnswersRequest(typeOfInput(input)) }

// mayBeWriter reports whether f answers an HTTP request and has an admission request at hand.
func mayBeWriter(f *program.Func) bool {
	if !slices.ContainsFunc(inputsOf(f.IR), isWriter) {
		return false
	}
	for instr := range f.Instructions() {
		if v, ok := instr.(ir.Value); ok && kube.IsRequest(v.Type()) {
			return true
		}
	}
	return false
}

// noteWrite takes a response that an HTTP handler encodes, or gives to its writer, for its answer.
func (e *evaluation) noteWrite(c *program.Call, role kube.Role) {
	if e.writer == nil {
		return
	}
	operands := c.Operands()
	i := slices.IndexFunc(operands, func(v ir.Value) bool { return kube.IsResponse(program.Unwrap(v).Type()) })
	switch r := e.rulings[e.writer]; {
	case i >= 0 && (c.Effect.Coding == kube.Encoder || slices.ContainsFunc(operands, isWriter)):
		e.inheritAnswer(c.Instr, e.writer, Answer{Verdict: e.valueOf(operands[i]), Always: true})
	case role == kube.FailsCall && (r == nil || !r.isSettledIn(e.block)):
		// The failure policy decides whether that is a denial.
		e.inheritAnswer(c.Instr, e.writer, Answer{Verdict: Value{When: alwaysSet, Reason: failedCall}, Always: true})
	}
}

// isResponder reports whether c passes a request and gets a response.
func isResponder(c *program.Call) bool {
	results := c.Signature().Results()
	return results.Len() > 0 && kube.IsResponse(results.At(0).Type()) && slices.ContainsFunc(c.Operands(), func(v ir.Value) bool { return kube.IsRequest(v.Type()) })
}

// dropDispatchers forgets the HTTP handlers that leave the objects to others. One may serve validators and mutators alike.
func (s *handlerSet) dropDispatchers(pkg *program.Package) {
	callsPlugin := func(c *program.Call) bool { return s.isHandler(c.Body) && s.handlers[c.Body].Kind == Plugin }
	s.each(pkg, func(h *Handler) {
		if h.Kind == Writer && (h.eval.delegates || !s.summaryOf(h.Func).looksAtObjects() || slices.ContainsFunc(h.Func.Calls(), callsPlugin)) {
			delete(s.handlers, h.Func)
		}
	})
}

// looksAtObjects reports whether the request's objects matter to what a function does.
func (s *Summary) looksAtObjects() bool {
	matter := func(v Value) bool { return v.Deps.inputs()&bothObjects != 0 }
	return s.ReadsOld || len(s.Injections) > 0 || slices.ContainsFunc(s.Results, matter) || slices.ContainsFunc(s.Answers, func(a Answer) bool { return matter(a.Verdict) })
}
