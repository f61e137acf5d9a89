package admission

import (
	"go/token"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Kind is a way in which a handler gets the request and gives its answer.
type Kind uint8

// The kinds.
const (
	Responder Kind = iota + 1 // takes a request and returns a response
	Defaulter                 // a Default method
	Validator                 // a ValidateUpdate method
	Plugin                    // takes a request and its objects from a project's own framework, and returns an error
	Writer                    // decodes a review from an HTTP request, and writes its answer
)

// A Handler is a function that answers admission requests, alone or on behalf of another handler.
type Handler struct {
	Func     *program.Func
	Kind     Kind
	Mutating bool
	// Requests holds the requests that reach it, as far as its YAML, its markers and the handlers that call it show.
	Requests RequestKinds
	// MayBeCreateOnly is set if neither those nor its code shows that updates reach it.
	MayBeCreateOnly bool
	// Conditional is set if its YAML has match conditions, which may spare it any request.
	Conditional bool
	// ReadsOld is set if it, or a handler that calls it, reads the old object of an update.
	ReadsOld bool
	// Callers and Callees are the handlers of this package that it works with.
	Callers, Callees []*Handler

	Checks       []Check // in source order
	VersionTests []VersionTest
	// Injections holds those into the admitted object. A handler that others call leaves them to its callers.
	Injections []Injection
	Lookups    []Lookup // that the admitted object decides on, and for whose missing object it denies; likewise
	RoundTrips []Diff   // of the raw request with the admitted object in a built-in type; likewise

	eval     *evaluation
	old, new Inputs
	// unordered is set if it is handed two objects, and nothing shows which is the old one.
	unordered   bool
	news        []Holder
	calls       []*program.Call // of its Callers
	earlyChecks []Check         // before the new object is decoded
	placed      bool

	entry     []finding.Step // how a mutating webhook's requests get here
	toUpdates []finding.Step // what shows that updates get here, if entry does not
	mutation  []finding.Step // what it, or its caller, does that a validator would not
}

// Defect identifies the handler's treatment of stale updates, which gets one finding.
func (h *Handler) Defect() token.Pos { return h.Func.Syntax().Pos() }

// Name returns the name of the handler for a message.
func (h *Handler) Name() string {
	name := h.Func.Top().Name()
	if t := h.Func.Receiver(); t != nil {
		name = t.Name() + "." + name
	}
	if h.Func.Parent != nil {
		return "the handler in " + name
	}
	return name
}

// recognise tells by its signature whether f is a handler.
func (s *handlerSet) recognise(f *program.Func) {
	if f.Package.InTestFile(f.Syntax().Pos()) {
		return
	}
	h := &Handler{Func: f, old: oldObject, new: newObject}
	objects, results := objectInputs(f), f.IR.Signature.Results()
	switch fn := f.Object(); {
	case fn != nil && kube.IsDefaulter(fn):
		h.Kind = Defaulter
		h.new |= parameter(len(f.IR.Params) - 1)
	case fn != nil && kube.IsUpdateValidator(fn) && len(objects) >= 2:
		old, updated := objects[len(objects)-2], objects[len(objects)-1]
		if old == parameter(0) { // a method of the new object itself
			old, updated = updated, old
		}
		h.Kind, h.old, h.new = Validator, oldObject|old, newObject|updated
	case (results.Len() == 0 || kube.IsError(results.At(0).Type())) && mayBeWriter(f):
		h.Kind = Writer // unless it only dispatches
	case results.Len() == 0 || !slices.ContainsFunc(inputsOf(f.IR), func(v ir.Value) bool { return kube.IsRequest(typeOfInput(v)) }):
		return
	case kube.IsResponse(results.At(0).Type()):
		h.Kind = Responder
	case kube.IsError(results.At(results.Len()-1).Type()) && len(objects) > 0 && (returnsList(f) || f.Parent == nil):
		h.Kind = Plugin // unless its body shows otherwise
	default:
		return
	}
	s.handlers[f] = h
}

// objectInputs returns the inputs of f that are objects, unless there are two of unrelated kinds.
func objectInputs(f *program.Func) (objects []Inputs) {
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

// returnsList reports whether the first result of f could be a patch, as operations or as text.
func returnsList(f *program.Func) bool {
	return is.A[*types.Slice](f.IR.Signature.Results().At(0).Type().Underlying())
}
