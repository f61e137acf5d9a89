package controller

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Subject is the object that a reconciler is run for.
type Subject struct {
	Object memory.Location
	Read   *object.Event // nil if controller-runtime reads it, and passes it in
}

// SubjectOf returns the request's own object, if f reads it or is given it by controller-runtime. That is the first one that
// is read by the request's key, of the kind that the controller is for.
func SubjectOf(f *program.Func) (Subject, bool) {
	if f.Parent != nil || !ReturnsResult(f) {
		return Subject{}, false
	}
	setup, _ := SetupOf(f)
	request := slices.IndexFunc(f.IR.Params, func(p *ir.Parameter) bool { return kube.IsReconcileRequest(p.Type()) })
	if last := len(f.IR.Params) - 1; request < 0 && IsController(f) {
		return Subject{Object: memory.RootOf(f.IR.Params[last], 0)}, true
	} else if request < 0 {
		return Subject{}, false
	}
	for _, c := range f.Calls() {
		if !slices.ContainsFunc(c.Args, func(v ir.Value) bool { return isKeyOf(f, v, f.IR.Params[request], c) }) {
			continue
		}
		for _, obj := range object.Objects(f) {
			reads := object.Select(f, obj, func(e *object.Event) bool { return e.Kind == object.Read && e.Instr == c.Instr })
			if len(reads) > 0 && (setup.Kind == nil || obj.Type() != nil && kube.Named(obj.Type()) == setup.Kind) {
				return Subject{obj, reads[0]}, true
			}
		}
	}
	return Subject{}, false
}

// isKeyOf reports whether an argument of c is the request, its key, or a key that is made of nothing but its namespace and name.
func isKeyOf(f *program.Func, v ir.Value, request *ir.Parameter, c *program.Call) bool {
	if v == nil || !kube.IsObjectKey(v.Type()) && !kube.IsReconcileRequest(v.Type()) {
		return false
	}
	parts := []ir.Value{v}
	if literal, ok := v.(*ir.CompositeValue); ok {
		parts = slices.DeleteFunc(slices.Clone(literal.Values), func(part ir.Value) bool { _, isConstant := part.(ir.Constant); return isConstant })
		if _, isFixed := program.FieldValue(v, "Name").(ir.Constant); isFixed {
			return false
		}
	}
	return !slices.ContainsFunc(parts, func(part ir.Value) bool { return !IsPartOf(f, part, memory.RootOf(request, 0), c.Instr) })
}

// IsPartOf reports whether v, when at runs, is read from whole or from a copy of it.
func IsPartOf(f *program.Func, v ir.Value, whole memory.Location, at ir.Instruction) bool {
	locs := memory.Locations(f, v)
	if len(locs) == 1 && locs[0].Within(whole) {
		return true
	}
	sources := memory.ProvenanceOf(f, locs, at)
	return len(sources) == 1 && sources[0].Location.Within(whole)
}

// ReturnsResult reports whether f returns what a reconciler does: a result and an error.
func ReturnsResult(f *program.Func) bool {
	results := f.IR.Signature.Results()
	return results.Len() == 2 && kube.IsReconcileResult(results.At(0).Type()) && kube.IsError(results.At(1).Type())
}

// IsController reports whether f is the method that controller-runtime calls, and no code in sight does.
func IsController(f *program.Func) bool {
	if f.Name() != "Reconcile" || f.Receiver() == nil || !ReturnsResult(f) || len(f.Callers()) > 0 {
		return false
	}
	last := f.IR.Params[len(f.IR.Params)-1].Type()
	setup, _ := SetupOf(f)
	return kube.IsReconcileRequest(last) || setup.Kind != nil && kube.Named(last) == setup.Kind
}

// AnswerOf returns a reconciler that hands controller-runtime the results of f as they are, which may be f itself.
// It is nil if any caller in sight does something else with them, or a deferred function on the way can change them.
func AnswerOf(f *program.Func) *program.Func { return answerOf(f, new(program.Set[*program.Func])) }

func answerOf(f *program.Func, seen *program.Set[*program.Func]) (reconciler *program.Func) {
	if !ReturnsResult(f) || !seen.Add(f) || RewritesResults(f) {
		return nil
	}
	defer func() { *seen = program.Set[*program.Func]{List: seen.List[:len(seen.List)-1]} }()
	if IsController(f) && !isWrapped(f) {
		return f
	}
	for _, c := range f.Uses() {
		if c.PassedTo() != nil || !isTailCall(c) || !f.Spend(len(seen.List)) {
			return nil
		}
		if reconciler = answerOf(c.In, seen); reconciler == nil {
			return nil
		}
	}
	return reconciler
}

func isTailCall(c *program.Call) bool {
	ret, ok := c.Instr.Block().Control().(*ir.Return)
	return ok && slices.Equal(errflow.Results(ret), []ir.Value{c.Result(0), c.Result(1)})
}

// RewritesResults reports whether a deferred call can set the results of f.
func RewritesResults(f *program.Func) bool {
	return slices.ContainsFunc(ResultVariables(f), func(variable ir.Value) bool { return isSetElsewhere(variable, false) })
}

// ResultVariables returns the variables in which a function with deferred calls keeps its results.
func ResultVariables(f *program.Func) (variables []ir.Value) {
	if f.IR.Recover != nil {
		for _, instr := range f.IR.Recover.Instrs {
			if load, ok := instr.(*ir.Load); ok {
				variables = append(variables, load.X)
			}
		}
	}
	return variables
}

func isSetElsewhere(addr ir.Value, inClosure bool) bool {
	return slices.ContainsFunc(*addr.Referrers(), func(user ir.Instruction) bool {
		switch user := user.(type) {
		case *ir.Load:
			return false
		case *ir.Store:
			return inClosure || user.Val == addr
		case *ir.FieldAddr:
			return isSetElsewhere(user, inClosure)
		case *ir.MakeClosure:
			return isSetElsewhere(user.Fn.(*ir.Function).FreeVars[slices.Index(user.Bindings, addr)], true)
		case *ir.Call:
			callee := user.Call.StaticCallee()
			return callee == nil || callee.Signature.Recv() == nil || !kube.IsReconcileResult(callee.Signature.Recv().Type())
		}
		return true
	})
}
