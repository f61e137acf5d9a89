package admission

import (
	"go/ast"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An arrival is an instruction's way of giving a function a whole object: as a result, or through an argument.
type arrival struct {
	object   Inputs
	index    int
	isResult bool
}

// arrive notes whether v, the i'th result of at, is a whole object, and returns it. One from a context may be missing, or changed.
func (e *evaluation) arrive(at ir.Instruction, i int, v Value) Value {
	if v.Deps.isOnly(kube.Whole) && v.Key == "" {
		e.arrivals[at] = append(e.arrivals[at], arrival{v.Deps.inputs(), i, true})
	}
	return v
}

// arriveIn notes whether at decodes a whole object into its i'th argument.
func (e *evaluation) arriveIn(at ir.Instruction, i int, source Deps) {
	if source.isOnly(kube.Whole) {
		e.arrivals[at] = append(e.arrivals[at], arrival{source.inputs(), i, false})
	}
}

// A Holder is a variable of a handler that holds one of the request's objects.
type Holder struct {
	Var    *types.Var
	Filled ir.Instruction // nil for a parameter
}

// holdersOf returns the variables that hold the given object in a typed form, each after those that dominate it.
func (h *Handler) holdersOf(object Inputs) []Holder {
	var holders []Holder
	add := func(v *types.Var, filled ir.Instruction) {
		if v != nil && v.Name() != "_" && v.Name() != "" && kube.IsObjectLike(v.Type()) {
			holders = append(holders, Holder{v, filled})
		}
	}
	for i, param := range h.eval.IR.Params {
		if parameter(i)&object != 0 {
			variable, _ := param.Object().(*types.Var)
			add(variable, nil)
		}
	}
	assigned := map[ast.Node][]ast.Expr{}
	for node := range ast.Preorder(h.Func.Syntax()) {
		if assignment, ok := node.(*ast.AssignStmt); ok {
			for i, value := range assignment.Rhs {
				assigned[value] = assignment.Lhs[i:]
			}
		}
	}
	info := h.Func.Package.Info
	for instr := range h.Func.Instructions() {
		for _, a := range h.eval.arrivals[instr] {
			call := h.Func.CallOf(instr)
			switch names := assigned[instr.Source()]; {
			case a.object&^object != 0:
			case a.isResult && a.index < len(names):
				add(edit.Variable(info, names[a.index]), instr)
			case !a.isResult && call != nil && call.ArgSyntax(a.index) != nil:
				add(edit.Variable(info, call.ArgSyntax(a.index)), instr)
			}
		}
	}
	return holders
}

// hasArrived reports whether the new object has been decoded when at runs. What denies earlier rejects the request's form.
func (h *Handler) hasArrived(at ir.Instruction) bool {
	return len(h.news) == 0 || slices.ContainsFunc(h.news, func(object Holder) bool { return object.Filled == nil || paths.Reaches(object.Filled, at) })
}

// AdmitsBuiltIn reports whether the handler's object is of a type that Kubernetes itself defines, unstructured ones included.
func (h *Handler) AdmitsBuiltIn() bool {
	return slices.ContainsFunc(h.news, func(object Holder) bool {
		t := object.Var.Type()
		return kube.IsBuiltIn(t) || kube.IsUnstructured(t)
	})
}

// Admits returns the kinds that the handler takes the new object for.
func (h *Handler) Admits() (kinds []*types.TypeName) {
	for _, object := range h.news {
		if t := object.Var.Type(); kube.KindName(t) != "" && !slices.Contains(kinds, kube.Named(t)) {
			kinds = append(kinds, kube.Named(t))
		}
	}
	return kinds
}
