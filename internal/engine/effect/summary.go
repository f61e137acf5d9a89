package effect

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A callEffect is what a call does, apart from reading all that it is given. Its exported fields are its encoding as a fact.
type callEffect struct {
	Side    kube.Side
	Sent    []string // the kinds that it writes to the API server
	Writes  []write
	Keeps   []kept
	Returns []slot // what its results may refer to
	// Extends is the parameter, counting from 1, that every result is with at most some entries added.
	Extends int
	// Variadic is the parameter, counting from 1, that takes all remaining arguments.
	Variadic int
}

func (*callEffect) AFact()         {}
func (*callEffect) String() string { return "effect" }

// A slot is a location in terms of the parameters, with a receiver first.
type slot struct {
	Param int // outside for any other memory
	Path  Path
}

const outside = -1

type write struct {
	Slot slot
	Mode mode
}

// kept says that the function may leave a reference to Value in Holder.
type kept struct{ Holder, Value slot }

// summaryOf returns the summary of a first-party function, or else nil.
func (p *Package) summaryOf(obj types.Object) *callEffect {
	fn, ok := obj.(*types.Func)
	if !ok || isCopier(fn) {
		return nil
	}
	if fn = fn.Origin(); p.decls[fn] == nil {
		return p.imported[fn]
	}
	return p.summaries.Of(fn)
}

// unknownCall stands for a function that may do anything, and for a recursive call.
var unknownCall = &callEffect{Side: kube.Unknown}

func (p *Package) summarise(fn *types.Func) *callEffect {
	if w := p.walk(p.decls[fn], true); !w.sawUnknown {
		if s := w.summarise(fn.Signature()); !w.tangled && s.Side&kube.Unknown == 0 {
			return s
		}
	}
	return unknownCall
}

func (w *walker) summarise(sig *types.Signature) *callEffect {
	params := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		params = slices.Insert(params, 0, sig.Recv())
	}
	// slots returns the memory of callers that l may be.
	slots := func(l Location) (found []slot) {
		for _, source := range w.sources(l) {
			i := slices.Index(params, source.Var)
			if !source.IsOwn() && (i != outside || source.Var.Kind() == types.PackageVar) { // and not a closure's parameter
				found = addOnce(found, slot{i, source.Path})
			}
		}
		return found
	}
	s := &callEffect{Extends: 1 + slices.Index(params, w.extendedParameter())}
	if sig.Variadic() {
		s.Variadic = len(params)
	}
	for _, a := range w.accesses {
		if s.Side |= a.side &^ kube.Sends; a.side&kube.Sends != 0 {
			s.Sent = addOnce(s.Sent, a.kind)
		}
		if !a.writes() && a.mode != gives {
			continue
		}
		for _, changed := range slots(a.Location) {
			if changed.Param == outside || a.mode == gives {
				s.Side |= kube.Unknown
			}
			s.Writes = addOnce(s.Writes, write{changed, a.mode})
		}
	}
	for i, param := range params {
		for _, a := range w.aliases[param] {
			for _, value := range slots(a.value.Plus(Deep)) {
				if a.holder.Path.leavesVariable() && value.Param != i {
					s.Keeps = addOnce(s.Keeps, kept{slot{i, a.holder.Path}, value})
				}
			}
		}
	}
	for result := range sig.Results().Variables() {
		for _, value := range slots(Location{result, Deep}) {
			s.Returns = addOnce(s.Returns, value)
		}
	}
	return s
}

// extendedParameter returns the list that the function only ever returns as it is or appended to, or nil.
func (w *walker) extendedParameter() (list *types.Var) {
	for node := range ast.Preorder(w.decl) {
		ret, ok := node.(*ast.ReturnStmt)
		if !ok {
			continue
		} else if len(ret.Results) != 1 {
			return nil
		}
		value := ret.Results[0]
		if call, ok := value.(*ast.CallExpr); ok && typeutil.Callee(w.info, call) == types.Universe.Lookup("append") {
			value = call.Args[0]
		}
		id, _ := value.(*ast.Ident)
		v, ok := w.info.Uses[id].(*types.Var)
		if !ok || list != nil && v != list {
			return nil
		}
		list = v
	}
	if slices.ContainsFunc(w.accesses, func(a access) bool { return a.Var == list && a.writes() && a.mode != adds }) {
		return nil
	}
	return list
}

// apply notes what a summarised function does with its operands, and returns what its results may refer to.
func (w *walker) apply(call *ast.CallExpr, s *callEffect, operands []operand) (shared []Location) {
	locate := func(at slot) (places []Location) {
		switch {
		case at.Param == outside:
			return []Location{elsewhere(call.Pos())}
		case at.Param == s.Variadic-1 && !call.Ellipsis.IsValid(), len(operands) == 1 && is.A[*types.Tuple](operands[0].t):
			for _, o := range operands[max(0, min(at.Param, len(operands)-1)):] {
				places = append(places, plus(o.shared(), Deep)...)
			}
			return places
		}
		return plus(operands[at.Param].shared(), at.Path)
	}
	w.readOperands(operands)
	w.does(call, s.Side)
	for _, kind := range s.Sent {
		w.accesses = append(w.accesses, access{node: call, side: kube.Sends, kind: kind})
	}
	for _, changed := range s.Writes {
		w.note(call, changed.Mode, locate(changed.Slot)...)
	}
	for _, k := range s.Keeps {
		w.addAliases(locate(k.Holder), locate(k.Value), call.Pos())
	}
	for _, value := range s.Returns {
		shared = append(shared, locate(value)...)
	}
	return shared
}

func addOnce[T comparable](list []T, x T) []T {
	if slices.Contains(list, x) {
		return list
	}
	return append(list, x)
}
