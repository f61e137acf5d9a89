package serving

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/engine/summary"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/kinds"
)

// A Method is a function of a handler that controller-runtime calls.
type Method struct {
	Name      string
	Operation string // the only one that it is called for, or ""
	Conduct
}

// Conduct is what a function does, with those that it calls. Each trace is empty unless it is seen to do that.
type Conduct struct {
	Write   []finding.Step // it writes to the API server
	Patch   []finding.Step // it answers with a patch, or is a defaulter that changes its object
	Refusal []finding.Step // it returns an error, other than for an object of the wrong type
	Accepts bool           // it may return no error
	// TellsDryRun and TellsCreation are set if it looks at what shows these.
	TellsDryRun, TellsCreation bool

	// These are set for a handler's methods only.
	At          finding.SourcePos
	PodChange   []finding.Step // it changes what is fixed in a Pod, if that is its object
	PodField    string
	ChangesMore bool // it may change what is not
	Decodes     kinds.Kind

	Makes *Handler // what it returns, if it is a constructor
}

// AFact marks a Conduct as a fact.
func (*Conduct) AFact() {}

func (*Conduct) String() string { return "conduct" }

func (s *surveyor) conductOf(body *program.Func, fn *types.Func) *Conduct {
	if body != nil {
		return s.conducts.Of(body)
	}
	imported := new(Conduct)
	summary.Import(s.pass, fn, imported)
	return imported
}

func (s *surveyor) calleeOf(c *program.Call) *Conduct { return s.conductOf(c.Body, c.Target) }

// through returns the trace of something that a callee does.
func through(c *program.Call, trace []finding.Step) []finding.Step {
	if len(trace) == 0 {
		return nil
	}
	name := "a function"
	if c.Callee != nil {
		name = c.Callee.Name()
	}
	return append(stepAt(c.In, c.Instr, name+" is called here"), trace...)
}

func stepAt(f *program.Func, instr ir.Instruction, note string) (trace object.Evidence) {
	trace.AddAt(f, instr, note)
	return trace
}

func keepFirst(trace *[]finding.Step, other []finding.Step) {
	if len(*trace) == 0 {
		*trace = other
	}
}

func (s *surveyor) study(f *program.Func) *Conduct {
	made := new(Conduct)
	for node := range ast.Preorder(f.Syntax()) {
		if selector, ok := node.(*ast.SelectorExpr); ok && f.Package.Info.Uses[selector.Sel] != nil {
			used := f.Package.Info.Uses[selector.Sel]
			made.TellsDryRun, made.TellsCreation = made.TellsDryRun || kube.TellsDryRun(used), made.TellsCreation || kube.TellsCreation(used)
		}
	}
	for _, part := range f.WithClosures() {
		for _, c := range part.Runs() {
			s.studyCall(made, c)
		}
	}
	for e := range object.All(f) { // for the helpers that take any kind
		if kind := s.kinds.Of(e.Object.Type()).Name; len(made.Write) == 0 && e.Kind == object.Write && kind != "" && !kube.IsQuery(kind) {
			(*object.Evidence)(&made.Write).AddEvent(e, "this writes to the API server")
		}
	}
	s.studyReturns(made, f)
	if f.Object() != nil && kube.IsHandlerName(f.Object().Name()) {
		made.At = f.Package.PosOf(f.Object().Pos())
	}
	if sig := f.IR.Signature; f.Object() != nil && kube.IsDefaulter(f.Object()) || sig.Results().Len() == 1 && kube.IsResponse(sig.Results().At(0).Type()) {
		s.studyChanges(made, f)
	}
	return made
}

func (s *surveyor) studyCall(made *Conduct, c *program.Call) {
	switch verb := c.API.Verb; {
	case verb == kube.Get || verb == kube.List:
	case verb != 0:
		if verb != kube.Create || c.Kind() != "" && !kube.IsQuery(c.Kind()) {
			keepFirst(&made.Write, stepAt(c.In, c.Instr, "this writes to the API server"))
		}
	case kube.IsControllerRuntime(kube.PathOf(c.Callee)) && kube.RoleOf(c.Callee) == kube.Patches:
		if len(c.Operands()) > 1 {
			keepFirst(&made.Patch, stepAt(c.In, c.Instr, "this answers with a patch"))
		}
	case c.Body == nil || c.Body.Parent == nil:
		callee := s.calleeOf(c)
		keepFirst(&made.Write, through(c, callee.Write))
		if results := c.Signature().Results(); results.Len() > 0 && kube.IsResponse(results.At(0).Type()) {
			keepFirst(&made.Patch, through(c, callee.Patch))
		}
		made.TellsDryRun, made.TellsCreation = made.TellsDryRun || callee.TellsDryRun, made.TellsCreation || callee.TellsCreation
	}
}

func (s *surveyor) studyReturns(made *Conduct, f *program.Func) {
	failure := program.ErrorIndex(f.IR.Signature)
	returns := slices.Collect(f.Returns())
	for _, ret := range returns {
		if failure >= 0 && f.CanRun(ret) && !s.isUnusual(f, ret) {
			refusal, accepts := s.outcomeOf(f, ret, ret.Results[failure], map[ir.Value]bool{})
			keepFirst(&made.Refusal, refusal)
			made.Accepts = made.Accepts || accepts
		}
	}
	if results := f.IR.Signature.Results(); len(returns) == 1 && results.Len() == 1 && (kube.Method(results.At(0).Type(), "ServeHTTP") != nil || kube.Method(results.At(0).Type(), "Handle") != nil) {
		if handler := s.handlerOf(f, returns[0].Results[0]); len(handler.Methods) > 0 {
			made.Makes = &handler
		}
	}
}

// outcomeOf says whether an error that is returned may be set, and whether it may be nil.
func (s *surveyor) outcomeOf(f *program.Func, ret *ir.Return, err ir.Value, seen map[ir.Value]bool) (refusal []finding.Step, accepts bool) {
	if err = valueOf(f, err); seen[err] || program.IsNil(err) {
		return nil, !seen[err]
	}
	seen[err] = true
	if phi, ok := err.(*ir.Phi); ok {
		for _, edge := range phi.Edges {
			r, a := s.outcomeOf(f, ret, edge, seen)
			keepFirst(&refusal, r)
			accepts = accepts || a
		}
		return refusal, accepts
	}
	c := callThatGave(f, err)
	if c != nil && (s.calleeOf(c).Accepts || len(s.calleeOf(c).Refusal) > 0) {
		return through(c, s.calleeOf(c).Refusal), s.calleeOf(c).Accepts
	}
	if c != nil && len(c.Args) == 1 && c.Args[0] != nil && program.IsEmptySlice(valueOf(f, c.Args[0])) {
		return nil, true // the aggregate of no errors
	}
	isNew := c != nil && slices.Contains([]string{"errors.New", "fmt.Errorf"}, kube.Name(c.Callee)) || !types.IsInterface(err.Type())
	return stepAt(f, ret, "this returns an error"), !isNew
}

func callThatGave(f *program.Func, v ir.Value) *program.Call {
	if extract, ok := v.(*ir.Extract); ok {
		v = extract.Tuple
	}
	return f.CallOf(v)
}

// isUnusual reports whether a return needs no object or one of the wrong type, an error from a helper that has none, or an entry in an empty list.
func (s *surveyor) isUnusual(f *program.Func, ret *ir.Return) bool {
	for cond, holds := range paths.Conditions(ret) {
		if extract, ok := cond.(*ir.Extract); ok && !holds && is.A[*ir.TypeAssert](extract.Tuple) && kube.IsObject(extract.Tuple.(*ir.TypeAssert).AssertedType) {
			return true
		}
		tested, ifNonZero := paths.ZeroTest(cond)
		if is.A[*ir.Parameter](tested) && holds != ifNonZero && f.Object() != nil && kube.IsHandlerName(f.Object().Name()) {
			return true
		}
		if comparison, ok := cond.(*ir.BinOp); ok && tested == nil && comparison.Op.String() == ">" {
			tested, ifNonZero = comparison.X, true
		}
		if tested == nil || holds != ifNonZero {
			continue
		}
		switch c := callThatGave(f, tested); {
		case program.IsNil(tested):
			return true
		case c == nil:
		case c.Builtin == "len" && program.IsEmptySlice(valueOf(f, c.Args[0])):
			return true
		case kube.IsError(tested.Type()) && s.calleeOf(c).Accepts && len(s.calleeOf(c).Refusal) == 0:
			return true
		}
	}
	return false
}

// studyChanges looks at the object of a defaulter, or at the one kind that a raw handler has and neither reads from the server nor writes.
func (s *surveyor) studyChanges(made *Conduct, f *program.Func) {
	isDefaulter := f.Object() != nil && kube.IsDefaulter(f.Object())
	admitted := slices.DeleteFunc(slices.Clone(object.Objects(f)), func(obj memory.Location) bool {
		if isDefaulter {
			return obj.Root.Node != f.IR.Params[len(f.IR.Params)-1]
		}
		return s.kinds.Of(obj.Type()).Name == "" || object.Any(f, obj, (*object.Event).IsRequest)
	})
	if !isDefaulter {
		if len(admitted) == 0 || slices.ContainsFunc(admitted, func(obj memory.Location) bool { return kube.Named(obj.Type()) != kube.Named(admitted[0].Type()) }) {
			return
		}
		made.Decodes = s.kinds.Of(admitted[0].Type())
	}
	for _, obj := range admitted {
		made.ChangesMore = made.ChangesMore || isDefaulter && object.Escapes(f, obj)
		for _, e := range object.Select(f, obj, func(e *object.Event) bool { return e.IsEdit() && !e.Unsure }) {
			var trace object.Evidence
			trace.AddEvent(e, "this changes the object")
			if isDefaulter {
				keepFirst(&made.Patch, trace)
			}
			names := strings.FieldsFunc(string(e.Field), func(r rune) bool { return strings.ContainsRune(":.*[]", r) })
			if !kube.IsFixedInPod(names) {
				made.ChangesMore = true
			} else if len(made.PodChange) == 0 {
				made.PodChange, made.PodField = trace, names[0]+"."+names[1]
			}
		}
	}
}
