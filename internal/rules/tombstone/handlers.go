package tombstone

import (
	"go/ast"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A handler is a function that an informer gives tombstones to, in its last parameter.
type handler struct {
	body       *program.Func // nil if it is in another package
	name       types.Object
	registered ast.Node
	isFilter   bool
	// guardsDeletes is set for a filter unless the handler behind it is seen to ignore deletions.
	guardsDeletes bool
	behind        []handler // for deletions, as far as it is in sight
}

func (h handler) param() int { return len(h.body.IR.Params) - 1 }

func (k *checker) reactionOf(h handler) reaction {
	d := k.digests.Imported(h.name)
	if h.body != nil {
		d = k.digests.Of(h.body)
	}
	if len(d.Reactions) == 0 {
		return reaction{}
	}
	return d.Reactions[len(d.Reactions)-1]
}

// handlers returns those of the package that tombstones can get to.
func (k *checker) handlers() (all []handler) {
	var methods []*program.Func
	var shielded []*types.TypeName
	k.pkg.Each(func(f *program.Func) {
		if obj := f.Object(); obj != nil && kube.IsHandlerMethod(obj) && kube.HandlesDeletion(obj.Name()) && len(f.Callers()) == 0 {
			methods = append(methods, f)
		}
		for instr := range f.Instructions() {
			switch instr := instr.(type) {
			case *ir.CompositeValue:
				if kube.IsHandlerFuncs(instr.Type()) && !k.isShielded(f, instr) {
					all = append(all, k.inLiteral(f, instr)...)
				}
			case *ir.Store:
				if field := program.VariableAt(instr.Addr); kube.PathOf(field) == kube.InformerPath && field.Name() == kube.DeleteHandler {
					all = append(all, functionsOf(f, instr.Val, handler{registered: program.SiteSyntax(instr)}, new(program.Set[ir.Value]))...)
				}
			case *ir.MakeInterface:
				if kube.IsEventHandler(instr.Type()) && k.isShielded(f, instr) {
					shielded = append(shielded, kube.Named(instr.X.Type()))
				}
			}
		}
	})
	for _, f := range methods {
		if !slices.Contains(shielded, kube.Named(f.IR.Signature.Recv().Type())) {
			all = append(all, handler{body: f, registered: f.Syntax().(*ast.FuncDecl).Name})
		}
	}
	return all
}

func (k *checker) inLiteral(f *program.Func, literal *ir.CompositeValue) []handler {
	h, function := handler{registered: program.SiteSyntax(literal)}, program.FieldValue(literal, kube.DeleteHandler)
	if filter := program.FieldValue(literal, kube.HandlerFilter); filter != nil {
		inner := program.Unwrap(program.FieldValue(literal, kube.FilteredHandler))
		function, h.isFilter, h.guardsDeletes = filter, true, !program.IsNil(program.FieldValue(inner, kube.DeleteHandler))
		if onDelete := program.FieldValue(inner, kube.DeleteHandler); onDelete != nil {
			h.behind = functionsOf(f, onDelete, handler{}, new(program.Set[ir.Value]))
		}
	}
	if function == nil {
		return nil
	}
	return functionsOf(f, function, h, new(program.Set[ir.Value]))
}

// functionsOf returns a copy of h for each function that v may be, also if a caller passes it in or a helper makes it.
func functionsOf(f *program.Func, v ir.Value, h handler, seen *program.Set[ir.Value]) (all []handler) {
	if v = program.Unwrap(v); !seen.Add(v) || program.IsNil(v) {
		return nil
	}
	if param, ok := v.(*ir.Parameter); ok {
		for _, c := range f.Owner(param).Callers() {
			if i := slices.Index(param.Parent().Params, param); i < len(c.Args) && c.Args[i] != nil {
				all = append(all, functionsOf(c.In, c.Args[i], h, seen)...)
			}
		}
	} else if c := f.CallOf(v); c != nil && c.Body != nil {
		for ret := range c.Body.Returns() {
			all = append(all, functionsOf(c.Body, ret.Results[0], h, seen)...)
		}
	} else if h.body, h.name = f.Function(v), f.Resolve(v).Name; h.body != nil || h.name != nil {
		all = append(all, h)
	}
	return all
}

// isShielded reports whether a handler stands behind code that may keep tombstones from it: a filter that is not seen to
// pass them, or a wrapper of the project's own that does not hand it to an informer as it is.
func (k *checker) isShielded(f *program.Func, v ir.Value) bool {
	return slices.ContainsFunc(*v.Referrers(), func(user ir.Instruction) bool {
		switch user := user.(type) {
		case *ir.MakeInterface:
			return k.isShielded(f, user)
		case *ir.CompositeValue:
			return !kube.IsInformerOptions(user.Type()) && !k.passesTombstones(k.inLiteral(f, user)) || k.isShielded(f, user)
		case ir.CallInstruction:
			c := f.CallOf(user)
			return c.CalleeSummary() != nil && !slices.Contains(k.digests.OfCall(c).Registers, slices.Index(c.Args, v))
		}
		return false
	})
}

func (k *checker) passesTombstones(filters []handler) bool {
	return slices.ContainsFunc(filters, func(h handler) bool {
		r := k.reactionOf(h)
		return len(r.Results) == 1 && !r.Panics && r.Results[0] != paths.Zero && (r.Unwraps || r.Results[0] == paths.NonZero)
	})
}

// registers reports whether a function hands the handler in its parameter to a library as it is.
func (k *checker) registers(f *program.Func, v ir.Value) bool {
	return !k.isShielded(f, v) && slices.ContainsFunc(*v.Referrers(), func(user ir.Instruction) bool {
		boxed, isBoxed := user.(*ir.MakeInterface)
		c := f.CallOf(user)
		return isBoxed && k.registers(f, boxed) || c != nil && slices.Index(c.Args, v) > 0
	})
}
