package effect

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An operand is the receiver or an argument of a call.
type operand struct {
	expr   ast.Expr
	t      types.Type
	places []Location
}

// object returns the struct that the operand is or points to.
func (o operand) object() []Location { return pointeeOf(o.places, o.t) }

// shared returns the memory that a callee can change or keep.
func (o operand) shared() []Location {
	if !canShare(o.t) {
		return nil
	}
	return o.places
}

// operands returns the receiver, if any, and the arguments of a call, and the receiver's selection.
func (w *walker) operands(call *ast.CallExpr) ([]ast.Expr, *types.Selection) {
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		if selection := w.info.Selections[selector]; selection != nil && selection.Kind() == types.MethodVal {
			return append([]ast.Expr{selector.X}, call.Args...), selection
		}
	}
	return call.Args, nil
}

// receiver evaluates the operand of a method as the method gets it, through embedded fields and an implied & or *.
func (w *walker) receiver(expr ast.Expr, method *types.Selection) operand {
	places, t := w.fields(expr, method.Index()[:len(method.Index())-1])
	declared := method.Obj().(*types.Func).Signature().Recv().Type()
	switch has, wants := is.A[*types.Pointer](t.Underlying()), is.A[*types.Pointer](declared.Underlying()); {
	case wants && !has:
		return operand{expr, declared, plus(places, address)}
	case has && !wants:
		return operand{expr, declared, plus(places, Deref)}
	}
	return operand{expr, t, places}
}

// call notes what a call does, and returns the memory that its results may refer to.
func (w *walker) call(call *ast.CallExpr) []Location {
	callee := typeutil.Callee(w.info, call)
	if w.info.Types[call.Fun].IsType() {
		return w.read(call.Args[0])
	} else if is.A[*types.Builtin](callee) {
		return w.builtin(call, callee.Name())
	} else if literal, ok := ast.Unparen(call.Fun).(*ast.FuncLit); ok {
		return w.closure(literal, w.readAll(call.Args))
	}
	exprs, method := w.operands(call)
	sig, _ := w.info.TypeOf(call.Fun).Underlying().(*types.Signature)
	var recv types.Type
	if method != nil {
		recv = method.Recv()
	} else {
		w.read(call.Fun)
	}
	c := w.pkg.identify(callee, sig, recv, w.info.TypeOf(call.Fun))
	operands := make([]operand, len(exprs))
	for i, expr := range exprs {
		switch {
		case i == 0 && method != nil:
			operands[i] = w.receiver(expr, method)
		case is.A[*ast.FuncLit](expr) && c.runsFunctions():
			operands[i] = operand{expr: expr, t: w.info.TypeOf(expr)}
		default:
			operands[i] = operand{expr, w.info.TypeOf(expr), w.eval(expr)}
		}
	}
	var shared []Location
	switch {
	case c.api.Verb != 0:
		shared = w.request(call, c.api, sig, operands)
	case c.Side&kube.Unknown != 0:
		shared = w.unknown(call, operands)
	case c.summary != nil:
		shared = w.apply(call, c.summary, operands)
	default:
		shared = w.library(call, c.Conduct, operands)
	}
	if c.runsFunctions() {
		shared = append(shared, w.callbacks(call, operands)...)
	}
	return shared
}

func (w *walker) readAll(exprs []ast.Expr) (shared []Location) {
	for _, expr := range exprs {
		shared = append(shared, w.read(expr)...)
	}
	return shared
}

func (w *walker) readOperands(operands []operand) (shared []Location) {
	for _, o := range operands {
		if canShare(o.t) {
			shared = append(shared, plus(o.places, Deep)...)
			w.note(o.expr, reads, plus(o.places, Deep)...)
		} else {
			w.note(o.expr, reads, o.places...)
		}
	}
	return shared
}

// unknown takes a call to change and keep all that it is given, and to return any of the data among that.
func (w *walker) unknown(call *ast.CallExpr, operands []operand) []Location {
	w.does(call, kube.Unknown)
	w.readOperands(operands)
	shared := []Location{elsewhere(call.Pos())}
	for _, o := range operands {
		w.note(call, gives, o.shared()...)
		if kube.IsData(o.t) {
			shared = append(shared, plus(o.shared(), Deep)...)
		}
	}
	return shared
}

func (w *walker) request(call *ast.CallExpr, api kube.Call, sig *types.Signature, operands []operand) []Location {
	onlyReads := api.Verb == kube.Get || api.Verb == kube.List
	for i, o := range operands {
		if api.Style == kube.Runtime && i == api.Object && api.Verb != kube.Delete {
			w.note(call, fills, o.object()...)
			if onlyReads {
				continue
			}
		}
		w.readOperands(operands[i : i+1])
	}
	switch {
	case api.Style == kube.Cache:
		return []Location{elsewhere(call.Pos())}
	case onlyReads:
	case api.Style == kube.Runtime:
		w.accesses = append(w.accesses, access{node: call, side: kube.Sends, kind: kindOf(operands[api.Object].t)})
	default:
		w.accesses = append(w.accesses, access{node: call, side: kube.Sends, kind: kindOf(sig.Results().At(0).Type())})
	}
	return nil
}

func kindOf(t types.Type) string {
	if t == nil || !kube.IsObject(t) || kube.IsUnstructured(t) || kube.Named(t) == nil || kube.PathOf(kube.Named(t)) == kube.MetaPath {
		return ""
	}
	return kube.Named(t).Name() // which all versions of a kind share
}

// callbacks accounts for the functions that a library runs before it returns.
func (w *walker) callbacks(call *ast.CallExpr, operands []operand) (returned []Location) {
	var given []Location
	for _, o := range operands {
		given = append(given, o.shared()...)
	}
	for _, o := range operands {
		sig, isFunction := o.t.Underlying().(*types.Signature)
		if literal, ok := o.expr.(*ast.FuncLit); ok {
			returned = append(returned, w.closure(literal, given)...)
		} else if isFunction && !is.A[*ast.CallExpr](o.expr) { // a call that makes a function has been counted with it
			fn := typeutil.Callee(w.info, &ast.CallExpr{Fun: o.expr})
			if !w.pkg.identify(fn, sig, nil, sig).onlyComputes() {
				w.unknown(call, operands)
			}
		}
	}
	return returned
}
