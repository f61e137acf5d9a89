package serving

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/kinds"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// An Endpoint is a path that the code serves, or that a builder would serve if it were given a handler.
type Endpoint struct {
	At   project.Span // the call that registers it, or starts the builder
	Path string       // "" if it depends on a group that is out of sight
	Handler
	Served bool
	Built  bool // a builder made up its path
	// Forgotten is a method of the kind that could be the handler. If OldStyle is set, builders used to find it by themselves.
	Forgotten *Method
	OldStyle  bool
}

// A Handler answers the requests to a path. It has no methods if it is out of sight.
type Handler struct {
	Duty    kube.Duty
	Kind    kinds.Kind // that it admits, if that is known
	Methods []Method
}

// Matches reports whether the requests to a path come here, as far as is known.
func (e *Endpoint) Matches(path string) bool {
	if e.Path == "" {
		return strings.HasPrefix(path, e.Duty.PathPrefix()) && strings.HasSuffix(path, "-"+strings.ToLower(e.Kind.Name))
	}
	return path == e.Path || strings.HasSuffix(e.Path, "/") && strings.HasPrefix(path, e.Path)
}

// noteRegister recognises a call such as server.Register("/mutate", handler).
func (s *surveyor) noteRegister(c *program.Call) {
	if c.Builtin != "" || !kube.ServesPath(c.Signature()) || c.Syntax() == nil {
		return
	}
	path, served := constantOf(c.In, c.Args[len(c.Args)-2]), c.Args[len(c.Args)-1]
	handler := s.handlerOf(c.In, served)
	switch {
	case !kube.IsServerRegister(c.Callee, c.Signature()) && !kube.IsWebhook(program.Unwrap(served).Type()):
	case path == "":
		s.Open = append(s.Open, "/")
	default:
		s.Endpoints = append(s.Endpoints, &Endpoint{At: project.SpanOf(s.pass.Fset, c.Syntax()), Path: path, Handler: handler, Served: true})
	}
}

func (s *surveyor) noteUnseen(call *ast.CallExpr) {
	sig, _ := s.pass.TypesInfo.TypeOf(call.Fun).(*types.Signature)
	if kube.IsWebhookBuilder(s.pass.TypesInfo.TypeOf(call)) || sig != nil && kube.ServesPath(sig) {
		s.Open = append(s.Open, "/")
	}
}

// noteBuilder recognises the call that starts a webhook builder.
func (s *surveyor) noteBuilder(start *program.Call) {
	builder := start.Result(0)
	if builder == nil || start.Syntax() == nil || !kube.IsWebhookBuilder(builder.Type()) || len(start.Args) > 0 && start.Args[0] != nil && kube.IsWebhookBuilder(start.Args[0].Type()) {
		return
	}
	f := start.In
	calls, complete := callsOn(f, builder)
	var object types.Type
	for _, c := range append(calls, start) {
		if len(c.Args) == 2 && kube.IsObjectLike(c.Args[1].Type()) && (c == start || c.Callee.Name() == "For") {
			object = valueOf(f, c.Args[1]).Type()
		}
	}
	kind := s.kinds.Of(object)
	for _, duty := range []kube.Duty{kube.Defaults, kube.Validates} {
		e := &Endpoint{At: project.SpanOf(s.pass.Fset, start.Syntax()), Handler: Handler{Duty: duty, Kind: kind}, Built: true}
		if kind.Version != "" {
			e.Path = duty.PathPrefix() + strings.ReplaceAll(kind.Group, ".", "-") + "-" + kind.Version + "-" + strings.ToLower(kind.Name)
		}
		for _, c := range calls {
			switch duties, isPath := kube.DutiesOf(c.Callee); {
			case !slices.Contains(duties, duty):
			case isPath:
				e.Path, e.Built = constantOf(f, c.Args[1]), false
			default:
				e.Served, e.Methods = true, s.methodsOf(f, valueOf(f, c.Args[1]).Type(), duty)
			}
		}
		switch {
		case !e.Built && e.Path == "":
			s.Open = append(s.Open, "/")
		case !complete || kind.Name == "":
			s.Open = append(s.Open, duty.PathPrefix())
		default:
			if own := s.methodsOf(f, object, duty); !e.Served && len(own) > 0 {
				e.Forgotten, e.OldStyle = &own[0], kube.Method(object, duty.Methods()[0][0]).Signature().Params().Len() == 0
				if e.OldStyle && kube.FindsMethods(builder.Type()) {
					e.Served, e.Methods, e.Forgotten = true, own, nil
				}
			}
			s.Endpoints = append(s.Endpoints, e)
		}
	}
}

// callsOn returns the calls of a builder's methods, and whether it has no other use.
func callsOn(f *program.Func, builder ir.Value) (calls []*program.Call, complete bool) {
	var values program.Set[ir.Value]
	values.Add(builder)
	complete = true
	for i := 0; i < len(values.List); i++ {
		for _, use := range *values.List[i].Referrers() {
			c := f.CallOf(use)
			switch phi, isPhi := use.(*ir.Phi); {
			case isPhi:
				values.Add(phi)
			case c != nil && kube.IsControllerRuntime(kube.PathOf(c.Callee)) && c.Args[0] == values.List[i]:
				if calls = append(calls, c); c.Result(0) != nil && kube.IsWebhookBuilder(c.Result(0).Type()) {
					values.Add(c.Result(0))
				}
			default:
				complete = false
			}
		}
	}
	return calls, complete
}

// valueOf sees through variables and conversions.
func valueOf(f *program.Func, v ir.Value) ir.Value {
	if defined := memory.Definition(f, program.Unwrap(v)); defined != nil {
		v = defined
	}
	return program.Unwrap(v)
}

func constantOf(f *program.Func, v ir.Value) string { return program.StringOf(valueOf(f, v)) }

// handlerOf follows what is served through constructors and controller-runtime's wrappers.
func (s *surveyor) handlerOf(f *program.Func, v ir.Value) Handler {
	if body := f.Function(program.Unwrap(v)); body != nil {
		m := Method{Name: body.Name(), Conduct: *s.conducts.Of(body)}
		m.At = f.Package.PosOf(body.Syntax().Pos())
		return rawHandler([]Method{m})
	}
	v = valueOf(f, v)
	if inner := storedHandler(v); inner != nil {
		return s.handlerOf(f, inner)
	}
	if c := f.CallOf(v); c != nil {
		if duties, _ := kube.DutiesOf(c.Callee); len(duties) == 1 {
			return s.wrapped(c, duties[0])
		}
		if made := s.calleeOf(c).Makes; made != nil {
			return *made
		}
	}
	if kube.IsWebhook(v.Type()) {
		return Handler{}
	}
	return rawHandler(s.methodsOf(f, v.Type(), 0))
}

func rawHandler(methods []Method) Handler {
	if len(methods) == 0 {
		return Handler{}
	}
	return Handler{Kind: methods[0].Decodes, Methods: methods}
}

// wrapped describes a call such as admission.WithCustomDefaulter(scheme, &Pod{}, defaulter).
func (s *surveyor) wrapped(c *program.Call, duty kube.Duty) Handler {
	h := Handler{Duty: duty}
	for _, arg := range c.Operands() {
		t := valueOf(c.In, arg).Type()
		if kind := s.kinds.Of(t); kind.Name != "" && h.Kind.Name == "" {
			h.Kind = kind
		}
		if methods := s.methodsOf(c.In, t, duty); len(methods) > 0 {
			h.Methods = methods
		}
	}
	return h
}

// storedHandler returns the Handler of a literal of controller-runtime's Webhook, or nil.
func storedHandler(v ir.Value) ir.Value {
	if !is.A[*ir.Alloc](v) || !kube.IsWebhook(v.Type()) {
		return nil
	}
	for _, use := range *v.Referrers() {
		switch use := use.(type) {
		case *ir.Store:
			if literal, ok := use.Val.(*ir.CompositeValue); ok && use.Addr == v {
				return literal.Values[0]
			}
		case *ir.FieldAddr:
			for _, next := range *use.Referrers() {
				if store, ok := next.(*ir.Store); ok && program.VariableAt(use).Name() == "Handler" {
					return store.Val
				}
			}
		}
	}
	return nil
}

// methodsOf returns the methods by which a type does a duty. Those out of sight have a zero Conduct.
func (s *surveyor) methodsOf(f *program.Func, t types.Type, duty kube.Duty) (methods []Method) {
	if types.IsInterface(t) || kube.Named(t) == nil {
		return nil
	}
	for _, m := range duty.Methods() {
		fn := kube.Method(t, m[0])
		if fn == nil {
			return nil
		}
		methods = append(methods, Method{kube.Named(t).Name() + "." + m[0], m[1], *s.conductOf(f.Package.FuncOf(fn.Origin()), fn.Origin())})
	}
	return methods
}
