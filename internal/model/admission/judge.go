package admission

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// judge fills in the handlers, once all have been evaluated.
func (s *handlerSet) judge(pkg *program.Package) {
	s.dropDispatchers(pkg)
	s.findMutations(pkg)
	s.each(pkg, func(h *Handler) {
		for _, c := range h.Func.Calls() {
			if callee := s.handlers[c.Body]; callee != nil && callee != h && callee.eval != nil {
				h.Callees, callee.Callers = append(h.Callees, callee), append(callee.Callers, h)
				callee.calls = append(callee.calls, c)
			}
		}
	})
	s.each(pkg, func(h *Handler) {
		h.assignRoles()
		h.news = h.holdersOf(h.new)
	})
	wiring := s.readWiring(pkg)
	s.each(pkg, func(h *Handler) { h.place(wiring) })
	s.each(pkg, func(h *Handler) {
		// A caller that knows more of the objects or of the answer reports in its place.
		if len(h.Callers) > 0 && (h.Kind != Responder || h.unordered && !h.Callers[0].unordered) {
			return
		}
		h.findChecks()
		h.VersionTests = slices.DeleteFunc(h.eval.versionTests(), func(t VersionTest) bool { return !t.of.has(h.old, h.new) })
		for i, test := range h.VersionTests {
			// A leading zero can only make the new version the lesser text.
			h.VersionTests[i].Bypasses = test.Bypasses && test.of.leads(h.new, h.old)
		}
		if len(h.Callers) > 0 {
			return
		}
		h.findLookups()
		h.findRoundTrips()
		for _, j := range s.summaryOf(h.Func).Injections {
			if j.Requests &= h.Requests; j.Object&h.new != 0 && j.Requests.Has(Create|updates) {
				h.Injections = append(h.Injections, j)
			}
		}
		h.dropIdleConditions()
	})
}

// assignRoles takes the objects that a handler is given for the request's.
func (h *Handler) assignRoles() {
	if h.Kind.isMethod() {
		return
	}
	switch objects := objectInputs(h.Func); {
	case len(objects) == 2:
		h.old, h.new, h.unordered = h.old|objects[0]|objects[1], h.new|objects[0]|objects[1], true
	case len(objects) == 1 && len(h.Callers) == 0:
		h.new |= objects[0]
	}
}

// place works out whether h is mutating and which requests reach it.
func (h *Handler) place(w *wiring) {
	if h.placed {
		return
	}
	h.placed, h.ReadsOld = true, h.eval.readsOld
	registered := w.registrationOf(h)
	h.Mutating = h.Kind == Defaulter || h.Kind != Validator &&
		(len(h.eval.patches) > 0 || registered.mutating || h.mutation != nil && !registered.validating)
	if !h.Mutating {
		h.mutation = nil
	}
	for _, call := range h.calls {
		caller := w.handlers[call.In]
		caller.place(w)
		h.Requests |= caller.Requests & caller.eval.reachOf(call.Instr).requests
		h.ReadsOld = h.ReadsOld || caller.ReadsOld
		if !h.Mutating && caller.isOnMutatingPath(call.Instr) {
			h.Mutating, h.mutation = true, caller.mutation
			h.entry = append(slices.Clone(caller.entry), caller.eval.callStep(call))
		}
	}
	if registered.mutating {
		h.entry = registered.steps
	}
	if h.Kind == Defaulter {
		h.entry = append(slices.Clone(h.entry), h.stepAt(h.Defect(), "this is a defaulter, which runs as a mutating webhook"))
	}
	switch {
	case len(h.calls) > 0:
	case h.Mutating == registered.mutating && registered.verbs != 0:
		h.Requests, h.MayBeCreateOnly, h.Conditional = registered.verbs, registered.ambiguous, registered.conditional
		if !h.Mutating {
			h.toUpdates = registered.steps
		}
	case h.Kind.isMethod():
		h.Requests, h.MayBeCreateOnly = anyRequest, w.hasStrayCreateMarker(h)
		if !h.MayBeCreateOnly && h.Kind == Defaulter {
			h.toUpdates = []finding.Step{h.stepAt(h.Defect(), "this is a defaulter, and no marker limits it to creates")}
		}
	default:
		sign := h.signOfUpdates()
		if h.Requests, h.MayBeCreateOnly = anyRequest, sign == nil; sign != nil {
			h.toUpdates = slices.Concat(h.entry, sign)
		}
	}
}

// signOfUpdates returns what shows that updates reach a handler with no marker, or nil.
// What its helpers do shows nothing, as one for creates may share them with one for updates.
func (h *Handler) signOfUpdates() []finding.Step {
	if h.unordered {
		return []finding.Step{h.stepAt(h.Func.Top().Syntax().Pos(), "the handler is given two objects, so it gets updates")}
	}
	if h.eval.updates.Note != "" {
		return []finding.Step{h.eval.updates}
	}
	if olds := h.holdersOf(oldObject); len(olds) > 0 {
		return []finding.Step{h.eval.stepAt(olds[0].Filled, readsOldObject)}
	}
	for _, callee := range h.Callees {
		if callee.Kind == Responder && len(callee.Callers) == 1 && callee.eval.updates.Note != "" {
			return []finding.Step{callee.eval.updates}
		}
	}
	return nil
}

// isOnMutatingPath tells a mutator's call from that of a router, which serves validators as well.
func (h *Handler) isOnMutatingPath(call ir.Instruction) bool {
	e := h.eval
	// A choice by operation is made within one webhook.
	if !h.Mutating || len(e.patches) == 0 || !e.reachOf(call).requests.Has(Create) {
		return h.Mutating
	}
	for patch := range e.patches {
		if paths.Reaches(call, patch) || paths.Reaches(patch, call) {
			return true
		}
	}
	return false
}
