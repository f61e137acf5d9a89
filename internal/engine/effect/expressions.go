package effect

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// read notes a use of expr with all that it refers to, and returns the memory that a copy of it shares.
func (w *walker) read(expr ast.Expr) []Location {
	places := w.eval(expr)
	if !canShare(w.info.TypeOf(expr)) {
		w.note(expr, reads, places...)
		return nil
	}
	w.note(expr, reads, plus(places, Deep)...)
	return places
}

// eval notes what it takes to evaluate expr, and returns where its value is stored or what it points to.
func (w *walker) eval(expr ast.Expr) []Location {
	if known := w.info.Types[expr]; known.Value != nil || known.IsType() {
		return nil
	}
	switch expr := expr.(type) {
	case *ast.Ident:
		if v, ok := w.info.ObjectOf(expr).(*types.Var); ok && !v.IsField() {
			return []Location{{Var: v}}
		}
	case *ast.ParenExpr:
		return w.eval(expr.X)
	case *ast.TypeAssertExpr:
		return w.eval(expr.X)
	case *ast.StarExpr:
		return plus(w.eval(expr.X), Deref)
	case *ast.SelectorExpr:
		return w.selects(expr)
	case *ast.IndexExpr:
		w.read(expr.Index)
		return w.entries(expr.X)
	case *ast.SliceExpr:
		for _, bound := range []ast.Expr{expr.Low, expr.High, expr.Max} {
			w.read(bound)
		}
		return plus(w.entries(expr.X), address)
	case *ast.UnaryExpr:
		return w.unary(expr)
	case *ast.BinaryExpr:
		w.note(expr.X, reads, w.eval(expr.X)...)
		w.note(expr.Y, reads, w.eval(expr.Y)...)
	case *ast.KeyValueExpr:
		return append(w.read(expr.Key), w.read(expr.Value)...)
	case *ast.CompositeLit:
		var held []Location
		for _, element := range expr.Elts {
			if is.A[*ast.KeyValueExpr](element) {
				held = append(held, w.eval(element)...)
			} else {
				held = append(held, w.read(element)...)
			}
		}
		return plus(held, Deep)
	case *ast.FuncLit:
		w.closure(expr, []Location{elsewhere(expr.Pos())})
		w.givesVariables(expr, expr)
	case *ast.CallExpr:
		return w.call(expr)
	}
	return nil
}

func (w *walker) entries(container ast.Expr) []Location {
	if t := w.info.TypeOf(container); t != nil && is.A[*types.Array](t.Underlying()) {
		return w.eval(container)
	}
	return plus(w.eval(container), Deref)
}

func (w *walker) unary(expr *ast.UnaryExpr) []Location {
	switch expr.Op {
	case token.AND:
		return plus(w.eval(expr.X), address)
	case token.ARROW:
		w.read(expr.X)
		w.does(expr, kube.Syncs)
		return []Location{elsewhere(expr.Pos())}
	}
	w.read(expr.X)
	return nil
}

func (w *walker) selects(expr *ast.SelectorExpr) []Location {
	selection := w.info.Selections[expr]
	switch {
	case selection == nil:
		return w.eval(expr.Sel)
	case selection.Kind() == types.FieldVal:
		places, _ := w.fields(expr.X, selection.Index())
		return places
	case selection.Kind() == types.MethodVal: // whoever gets the function can use the receiver
		w.note(expr, gives, plus(w.eval(expr.X), address)...)
	}
	return nil
}

// fields follows the fields with the given indexes from expr, and returns where it gets and the type there.
func (w *walker) fields(expr ast.Expr, indexes []int) ([]Location, types.Type) {
	places, t := w.eval(expr), w.info.TypeOf(expr)
	for _, i := range indexes {
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			places, t = plus(places, Deref), pointer.Elem()
		}
		field := t.Underlying().(*types.Struct).Field(i)
		if kube.IsUnstructured(t) {
			places = plus(places, Deep) // its one map holds all the fields that accessors name
		}
		places, t = plus(places, FieldPath(field.Name())), field.Type()
	}
	return places, t
}

// pointee returns the struct that expr is or points to.
func (w *walker) pointee(expr ast.Expr) []Location {
	return pointeeOf(w.eval(expr), w.info.TypeOf(expr))
}

func pointeeOf(places []Location, t types.Type) []Location {
	if is.A[*types.Struct](t.Underlying()) {
		return places
	}
	return plus(places, Deref)
}

// closure walks a function literal whose parameters may refer to the given memory, and returns what its results may refer to.
func (w *walker) closure(literal *ast.FuncLit, given []Location) (returned []Location) {
	sig, outer := w.info.TypeOf(literal).(*types.Signature), w.results
	for param := range sig.Params().Variables() {
		if canShare(param.Type()) {
			w.addAliases([]Location{{Var: param}}, plus(given, Deep), literal.Pos())
		}
	}
	w.results = sig.Results()
	w.walk(literal.Body)
	w.results = outer
	for result := range sig.Results().Variables() {
		if canShare(result.Type()) {
			returned = append(returned, Location{result, Deep})
		}
	}
	return returned
}
