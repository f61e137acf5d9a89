package admission

import (
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/analyzers/internal/flow"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/kube"
)

// A Kind is a way in which a handler gets the request and gives its answer.
type Kind uint8

// The kinds.
const (
	Responder Kind = iota + 1 // takes a request and returns a response
	Defaulter                 // a Default method
	Validator                 // a ValidateUpdate method
	Plugin                    // takes a request and its objects from a project's own framework, and returns an error
)

// A Handler is a function that answers admission requests, alone or on behalf of another handler.
type Handler struct {
	Func     *flow.Func
	Kind     Kind
	Mutating bool
	// Cases holds the requests that reach it, as far as markers and the handlers that call it show.
	Cases Cases
	// MayBeCreateOnly is set if neither a marker nor its code shows that updates reach it.
	MayBeCreateOnly bool
	// Callers and Callees are the handlers of this package that it works with.
	Callers, Callees []*Handler

	Checks       []Check // in source order
	VersionTests []VersionTest
	// Injections holds those into the admitted object. A handler that others call leaves them to its callers.
	Injections []Injection

	eval     *evaluation
	old, new Inputs
	// unordered is set if it is handed two objects, and nothing shows which is the old one.
	unordered bool
	news      []holder
	calls     []handoff
	placed    bool
}

// A handoff is a call of one handler by another.
type handoff struct {
	caller *Handler
	at     ir.Instruction
}

// Defect identifies the handler's treatment of stale updates, which gets one finding.
func (h *Handler) Defect() token.Pos { return h.Func.Syntax().Pos() }

// Name returns the name of the handler for a message.
func (h *Handler) Name() string {
	name := h.Func.Top().Name()
	if t := receiver(h.Func); t != nil {
		name = t.Name() + "." + name
	}
	if h.Func.Parent != nil {
		return "the handler in " + name
	}
	return name
}

// recognise tells by its signature whether f is a handler.
func (s *survey) recognise(f *flow.Func) {
	if f.Package.InTestFile(f.Syntax().Pos()) {
		return
	}
	h := &Handler{Func: f, old: oldObject, new: newObject}
	objects, results := objectInputs(f), f.IR.Signature.Results()
	switch fn := f.Object(); {
	case fn != nil && kube.IsDefaulter(fn):
		h.Kind = Defaulter
		h.new |= parameter(len(f.IR.Params) - 1)
	case fn != nil && kube.IsUpdateValidator(fn) && len(objects) == 2:
		h.Kind, h.old, h.new = Validator, oldObject|objects[0], newObject|objects[1]
	case results.Len() == 0 || !slices.ContainsFunc(inputsOf(f.IR), func(v ir.Value) bool { return kube.IsRequest(typeOfInput(v)) }):
		return
	case kube.IsResponse(results.At(0).Type()):
		h.Kind = Responder
	case kube.IsError(results.At(results.Len()-1).Type()) && len(objects) > 0 && (returnsPatches(f) || h.isNamedMutator()):
		h.Kind = Plugin
	default:
		return
	}
	s.handlers[f] = h
}

// objectInputs returns the inputs of f that are objects, unless there are two of unrelated kinds.
func objectInputs(f *flow.Func) (objects []Inputs) {
	var kind types.Type
	for i, input := range inputsOf(f.IR) {
		if t := typeOfInput(input); kube.IsObjectLike(t) && !kube.IsRequest(t) {
			if kind != nil && !types.Identical(kind, t) && !types.IsInterface(t) {
				return nil
			}
			kind, objects = t, append(objects, parameter(i))
		}
	}
	return objects
}

func returnsPatches(f *flow.Func) bool {
	results := f.IR.Signature.Results()
	return results.Len() > 0 && kube.IsPatchList(results.At(0).Type())
}

// receiver returns the type whose method is or encloses f, or nil.
func receiver(f *flow.Func) *types.TypeName {
	if recv := f.Top().IR.Signature.Recv(); recv != nil {
		return kube.Named(recv.Type())
	}
	return nil
}

var (
	mutatorName   = regexp.MustCompile(`^mutat|Mutat`)
	validatorName = regexp.MustCompile(`(?i)validat`)
	createName    = regexp.MustCompile(`^create|Create`)
)

// isNamedMutator reports whether the handler or its type is called a mutator, and neither a validator.
func (h *Handler) isNamedMutator() bool {
	names := []string{h.Func.Top().Name()}
	if t := receiver(h.Func); t != nil {
		names = append(names, t.Name())
	}
	return slices.ContainsFunc(names, mutatorName.MatchString) && !slices.ContainsFunc(names, validatorName.MatchString)
}

// judge fills in the handlers, once all have been evaluated.
func (s *survey) judge(pkg *flow.Package) {
	each := func(visit func(*Handler)) {
		pkg.Each(func(f *flow.Func) {
			if h := s.handlers[f]; h != nil && h.eval != nil {
				visit(h)
			}
		})
	}
	each(func(h *Handler) {
		for _, c := range h.Func.Calls() {
			if callee := s.handlers[c.Body]; callee != nil && callee != h && callee.eval != nil {
				h.Callees, callee.Callers = append(h.Callees, callee), append(callee.Callers, h)
				callee.calls = append(callee.calls, handoff{h, c.Instr})
			}
		}
	})
	wiring := readWiring(pkg)
	each(func(h *Handler) { s.place(h, wiring) })
	each(func(h *Handler) {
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
	if !call.caller.Mutating || len(e.patches) == 0 || e.reachOf(call.at).cases&realCase != realCase && !e.reachOf(call.at).cases.Has(Create) {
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
