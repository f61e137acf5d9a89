package admission

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
)

var createName = regexp.MustCompile(`^create|Create`)

// judge fills in the handlers, once all have been evaluated.
func (s *survey) judge(pkg *flow.Package) {
	s.each(pkg, func(h *Handler) {
		for _, c := range h.Func.Calls() {
			if callee := s.handlers[c.Body]; callee != nil && callee != h && callee.eval != nil {
				h.Callees, callee.Callers = append(h.Callees, callee), append(callee.Callers, h)
				callee.calls = append(callee.calls, handoff{h, c.Instr})
			}
		}
	})
	wiring := readWiring(pkg)
	s.each(pkg, func(h *Handler) { s.place(h, wiring) })
	s.each(pkg, func(h *Handler) {
		// A caller that knows more of the objects or of the answer reports in its place.
		if len(h.Callers) > 0 && (h.Kind != Responder || h.unordered && !h.Callers[0].unordered) {
			return
		}
		h.findChecks()
		h.VersionTests = slices.DeleteFunc(h.eval.versionTests(), func(t VersionTest) bool { return !t.of.has(h.old, h.new) })
		if len(h.Callers) > 0 {
			return
		}
		for _, j := range s.summaries[h.Func].Injections {
			if j.Cases &= h.Cases; j.Object&h.new != 0 && j.Cases.Has(Create|updates) {
				h.Injections = append(h.Injections, j)
			}
		}
	})
}

// place works out whether h is mutating and which requests reach it.
func (s *survey) place(h *Handler, w *wiring) {
	if h.placed {
		return
	}
	h.placed = true
	h.assignRoles()
	h.news = h.holdersOf(h.new)
	registered := w.registrationOf(h)
	h.Mutating = h.Kind == Defaulter || h.Kind != Validator && (len(h.eval.patches) > 0 || registered.mutating ||
		!registered.validating && (h.isNamedMutator() || s.isPatchingPlugin(h)))
	for _, call := range h.calls {
		s.place(call.caller, w)
		h.Cases |= call.caller.Cases & call.caller.eval.reachOf(call.at).cases
		h.Mutating = h.Mutating || call.isOnMutatingPath()
	}
	if len(h.calls) > 0 {
		return
	}
	switch name, verbs := h.Func.Top().Name(), w.verbsOf(h, registered); {
	case h.Mutating && verbs != 0:
		h.Cases = verbs
	case receiver(h.Func) != nil && createName.MatchString(name) && !strings.Contains(name, "Update"):
		h.Cases = Create // such as OnCreate, which a dispatcher out of sight calls
	default:
		h.Cases, h.MayBeCreateOnly = anyCase, h.Kind != Defaulter && !h.unordered && !h.eval.expectsUpdates
	}
}

// assignRoles takes the objects that a handler is given for the request's.
func (h *Handler) assignRoles() {
	if h.Kind == Defaulter || h.Kind == Validator {
		return
	}
	switch objects := objectInputs(h.Func); {
	case len(objects) == 2:
		h.old, h.new, h.unordered = h.old|objects[0]|objects[1], h.new|objects[0]|objects[1], true
	case len(objects) == 1 && len(h.Callers) == 0:
		h.new |= objects[0]
	}
}

// isOnMutatingPath tells a mutator's call from that of a router, which serves validators as well.
func (call handoff) isOnMutatingPath() bool {
	e := call.caller.eval
	// A choice by operation is made within one webhook.
	if !call.caller.Mutating || len(e.patches) == 0 || !e.reachOf(call.at).cases.Has(Create) {
		return call.caller.Mutating
	}
	for patch := range e.patches {
		if flow.Reaches(call.at, patch) || flow.Reaches(patch, call.at) {
			return true
		}
	}
	return false
}

// isPatchingPlugin reports whether a plugin, or another of its type, ever returns a patch.
// Frameworks give validators and mutators one signature.
func (s *survey) isPatchingPlugin(h *Handler) bool {
	if h.Kind != Plugin {
		return false
	}
	for f := range s.handlers {
		if returnsPatches(f) && (f == h.Func || receiver(f) != nil && receiver(f) == receiver(h.Func)) {
			for ret := range f.Returns() {
				if !flow.IsNil(ret.Results[0]) {
					return true
				}
			}
		}
	}
	return false
}
