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
	callers := map[*program.Func][]*program.Func{}
	pkg.Each(func(f *program.Func) {
		for _, c := range f.Calls() {
			if s.isHandler(c.Body) && !pkg.InTestFile(f.Syntax().Pos()) {
				callers[c.Body] = append(callers[c.Body], f)
			}
		}
	})
	s.each(pkg, func(h *Handler) {
		if step, ok := s.mutationOf(h, callers[h.Func]); ok {
			h.mutation = []finding.Step{step}
		}
	})
	s.each(pkg, func(h *Handler) {
		if h.Kind == Plugin && h.mutation == nil && !kube.IsPatchList(h.Func.IR.Signature.Results().At(0).Type()) {
			delete(s.handlers, h.Func)
		}
	})
}

func (s *handlerSet) mutationOf(h *Handler, callers []*program.Func) (_ finding.Step, ok bool) {
	e := h.eval
	if h.Kind == Defaulter || h.Kind == Validator {
		return finding.Step{}, false
	}
	if patch := e.lastPatch(); patch != nil {
		return e.stepAt(patch, "the webhook answers with a patch here, so it is mutating"), true
	}
	if h.Kind == Plugin && returnsList(h.Func) {
		if ret := e.returnedPatch(); ret != nil {
			return e.stepAt(ret, "the handler returns a JSON patch here, so it is mutating"), true
		}
		for _, sibling := range s.siblingsOf(h) {
			if ret := sibling.returnedPatch(); ret != nil {
				return sibling.stepAt(ret, "another method of its type returns a JSON patch here, so it is mutating"), true
			}
		}
	}
	// A caller in sight must do something with the change. If it is a handler, it passes on its own role.
	if h.Kind == Writer || slices.ContainsFunc(callers, func(f *program.Func) bool { return s.isHandler(f) || !s.patches(f) }) {
		return finding.Step{}, false
	}
	if change := e.changeForCaller(objectInputs(h.Func)); change != nil {
		return e.stepAt(change, "the handler changes the object here, after its checks, so it is mutating"), true
	}
	return finding.Step{}, false
}

func (s *handlerSet) patches(f *program.Func) bool {
	summary := s.summaryOf(f)
	return summary != nil && summary.Patches
}

// siblingsOf returns the plugins that have the receiver and the results of h.
// Frameworks give validators and mutators one signature, and have a method for each operation.
func (s *handlerSet) siblingsOf(h *Handler) (siblings []*evaluation) {
	for _, f := range h.Func.Package.Funcs {
		if other := s.handlers[f]; other != nil && other.Kind == Plugin && other.eval != nil && receiver(f) != nil && receiver(f) == receiver(h.Func) &&
			types.Identical(f.IR.Signature.Results(), h.Func.IR.Signature.Results()) {
			siblings = append(siblings, other.eval)
		}
	}
	return siblings
}
