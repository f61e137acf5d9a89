package cachemutation

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"
	"honnef.co/go/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A handout says how a parameter gets an informer's objects.
type handout struct {
	isGone bool            // it only gets ones that have left the cache
	isOld  bool            // it gets the earlier state of an updated object
	call   *program.Call   // the call through an interface or a field that passes them; nil if the informer does
	trace  object.Evidence // the steps before the parameter
}

// handouts holds the parameters of a package that get an informer's objects.
type handouts map[*ir.Parameter]handout

func findHandouts(pkg *program.Package) handouts {
	all := handouts{}
	pkg.Each(func(f *program.Func) {
		if obj := f.Object(); obj != nil && kube.IsHandlerMethod(obj) {
			all.addHandler(f, kube.HandlesDeletion(obj.Name()), nil)
		}
		for instr := range f.Instructions() {
			all.addRegistered(pkg, f.Function, instr)
		}
	})
	for _, block := range pkg.Initializer.Blocks {
		for _, instr := range block.Instrs {
			all.addRegistered(pkg, pkg.Literal, instr)
		}
	}
	// Summaries follow every other call, but not one that may run several functions.
	passed := handouts{}
	pkg.Each(func(f *program.Func) {
		for _, c := range f.Calls() {
			for _, alternative := range c.Alternatives() {
				if alternative.Body != nil && !pkg.InTestCode(c.Instr.Pos()) {
					passed.addParameters(alternative, all)
				}
			}
		}
	})
	for param, h := range passed {
		if _, isHandler := all[param]; !isHandler {
			all[param] = h
		}
	}
	return all
}

// addRegistered adds the functions that instr puts in a struct of handlers, or passes to a wrapper along with an informer.
func (all handouts) addRegistered(pkg *program.Package, function func(ir.Value) *program.Func, instr ir.Instruction) {
	add := func(v ir.Value, isGone bool) {
		if handler := function(v); handler != nil {
			var trace object.Evidence
			if handler.Object() != nil {
				trace.Add(pkg.PosOf(instr.Pos()), "the function is made an event handler here")
			}
			all.addHandler(handler, isGone, trace)
		}
	}
	addField := func(holder types.Type, field int, v ir.Value) {
		if kube.IsHandlerFuncs(holder) {
			add(v, kube.HandlesDeletion(typeutil.Dereference(holder).Underlying().(*types.Struct).Field(field).Name()))
		}
	}
	switch instr := instr.(type) {
	case *ir.CompositeValue:
		for i, v := range instr.Values {
			addField(instr.Type(), i, v)
		}
	case *ir.Store:
		if field, ok := instr.Addr.(*ir.FieldAddr); ok {
			addField(field.X.Type(), field.Field, instr.Val)
		}
	case *ir.Call:
		hasInformer := slices.ContainsFunc(instr.Call.Args, func(arg ir.Value) bool { return kube.IsInformer(arg.Type()) })
		for _, arg := range instr.Call.Args {
			if hasInformer && isUntypedHandler(arg.Type()) || kube.RegistersHandler(program.NamedCallee(instr)) {
				add(arg, false)
			}
		}
	}
}

// isUntypedHandler reports whether t is a function that takes what an informer hands out, and gives no object back as a transform does.
func isUntypedHandler(t types.Type) bool {
	sig, ok := t.Underlying().(*types.Signature)
	if !ok || sig.Params().Len() == 0 || sig.Results().Len() > 1 || sig.Results().Len() == 1 && !kube.IsError(sig.Results().At(0).Type()) {
		return false
	}
	return !slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(param *types.Var) bool {
		methods, ok := param.Type().Underlying().(*types.Interface)
		return !ok || !methods.Empty()
	})
}

func (all handouts) addHandler(handler *program.Func, isGone bool, trace object.Evidence) {
	params := handler.IR.Params
	if handler.IR.Signature.Recv() != nil {
		params = params[1:]
	}
	isUpdate := len(params) == 2 && types.Identical(params[0].Type(), params[1].Type())
	for i, param := range params {
		if known, ok := all[param]; !kube.IsContext(param.Type()) && (!ok || known.isGone && !isGone) {
			all[param] = handout{isGone: isGone, isOld: isUpdate && i == 0, trace: trace}
		}
	}
}

// addParameters adds the parameters to which a call gives the cache's own objects.
func (all handouts) addParameters(c *program.Call, handlers handouts) {
	for i, param := range c.Body.IR.Params {
		if i == 0 && c.Body.IR.Signature.Recv() != nil || !kube.IsObjectLike(param.Type()) {
			continue
		}
		h, isCached := handlers.passedBy(c, i, map[*ir.Parameter]bool{})
		if known, ok := all[param]; isCached && (!ok || known.isGone && !h.isGone) {
			h.call = c
			all[param] = h
		}
	}
}

// passedBy reports whether the i'th argument of a call can only be the cache's own object, or is a parameter for which a caller passes one.
func (all handouts) passedBy(c *program.Call, i int, seen map[*ir.Parameter]bool) (h handout, ok bool) {
	f := c.In
	sources := memory.ProvenanceOf(f, memory.Locations(f, c.Args[i]), c.Instr)
	if len(sources) == 0 || slices.ContainsFunc(sources, func(s memory.Provenance) bool { return s.Sharing != memory.Same || fieldOf(s) != "" }) {
		return handout{}, false
	}
	first := sources[0]
	if ok = !slices.ContainsFunc(sources, func(s memory.Provenance) bool { return all.lender(s) == nil }); ok {
		h = all.of(first)
		h.trace = all.traceTo(f, first)
	} else if param, isParam := first.Location.Root.Node.(*ir.Parameter); isParam && len(sources) == 1 && first.Location.Path == "" && first.Read == nil &&
		!seen[param] {
		seen[param] = true
		for _, caller := range f.Owner(param).Callers() {
			if j := slices.Index(param.Parent().Params, param); !ok && j < len(caller.Args) {
				h, ok = all.passedBy(caller, j, seen)
			}
		}
	}
	h.trace.AddAt(f, c.Instr, "it is passed on here")
	return h, ok
}

// lender returns the call or parameter by which the memory of a source came from a cache, or nil.
func (all handouts) lender(s memory.Provenance) ir.Node {
	if s.Cached() {
		return s.Via.Instr
	}
	if param, ok := s.Location.Root.Node.(*ir.Parameter); ok && s.Read == nil {
		if _, isHandedOut := all[param]; isHandedOut || kube.IsWatchEvent(param.Type()) {
			return param
		}
	}
	return nil
}

// of returns how the object of a source is handed out. It is zero for one that is read from a cache.
func (all handouts) of(s memory.Provenance) handout {
	param, ok := all.lender(s).(*ir.Parameter)
	if ok && kube.IsWatchEvent(param.Type()) {
		return handout{isGone: kube.HandlesDeletion(kube.Named(param.Type()).Name()), isOld: s.Location.Path.Within(".ObjectOld")}
	}
	return all[param]
}

// traceTo returns the steps by which the object of a source comes from the cache.
func (all handouts) traceTo(f *program.Func, s memory.Provenance) object.Evidence {
	h := all.of(s)
	trace := slices.Clone(h.trace)
	switch {
	case s.Read != nil:
		trace.AddRead(s, "this returns the cache's own object")
	case h.call != nil:
		trace.AddAt(f, s.Location.Root.Node, "this is one of the functions that the call may run")
	default:
		trace.AddAt(f, s.Location.Root.Node, "the informer passes its own object here")
	}
	return trace
}

// getsObjects reports whether a function has findings of its own for the objects that it is given.
func (all handouts) getsObjects(f *program.Func) bool {
	return f != nil && slices.ContainsFunc(f.IR.Params, func(param *ir.Parameter) bool {
		_, ok := all[param]
		return ok
	})
}
