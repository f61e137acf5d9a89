package admission

import (
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// findMutations notes what each handler does that a validator would not.
// A function that has only the signature of a plugin is then no handler, but a helper of its callers.
func (s *handlerSet) findMutations(pkg *program.Package) {
	s.each(pkg, func(h *Handler) { h.mutation = s.mutationOf(h) })
	s.each(pkg, func(h *Handler) {
		if h.Kind == Plugin && h.mutation == nil && !kube.IsPatchList(h.Func.IR.Signature.Results().At(0).Type()) {
			delete(s.handlers, h.Func)
		}
	})
}

func (s *handlerSet) mutationOf(h *Handler) []finding.Step {
	e := h.eval
	if h.Kind.isMethod() {
		return nil
	}
	if patch := e.lastPatch(); patch != nil {
		return []finding.Step{e.stepAt(patch, "the webhook answers with a patch here, so it is mutating")}
	}
	if h.Kind == Plugin && returnsList(h.Func) {
		if ret := e.returnedPatch(); ret != nil {
			return []finding.Step{e.stepAt(ret, "the handler returns a JSON patch here, so it is mutating")}
		}
		for _, sibling := range s.siblingsOf(h) {
			if ret := sibling.returnedPatch(); ret != nil {
				return []finding.Step{sibling.stepAt(ret, "another method of its type returns a JSON patch here, so it is mutating")}
			}
		}
	}
	// A caller in sight must do something with the change. If it is a handler, it passes on its own role.
	if h.Kind == Writer || slices.ContainsFunc(h.Func.Callers(), func(c *program.Call) bool { return s.isHandler(c.In) || !s.patches(c.In) }) {
		return nil
	}
	if change := e.changeForCaller(objectInputs(h.Func)); change != nil {
		return []finding.Step{e.stepAt(change, "the handler changes the object here, after its checks, so it is mutating")}
	}
	return nil
}

func (s *handlerSet) patches(f *program.Func) bool {
	summary := s.summaryOf(f)
	return summary != nil && summary.Patches
}

// siblingsOf returns the plugins that have the receiver and the results of h.
// Frameworks give validators and mutators one signature, and have a method for each operation.
func (s *handlerSet) siblingsOf(h *Handler) (siblings []*evaluation) {
	for _, f := range h.Func.Package.Funcs {
		if other := s.handlers[f]; other != nil && other.Kind == Plugin && other.eval != nil && f.Receiver() != nil && f.Receiver() == h.Func.Receiver() &&
			types.Identical(f.IR.Signature.Results(), h.Func.IR.Signature.Results()) {
			siblings = append(siblings, other.eval)
		}
	}
	return siblings
}
