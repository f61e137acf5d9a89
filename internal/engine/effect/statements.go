package effect

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A walker lists the accesses and aliases of a declaration.
type walker struct {
	*Func
	info    *types.Info
	results *types.Tuple // of the innermost function
	// hasty is set for a summary, which needs no more than the first unknown effect.
	hasty, sawUnknown bool
}

func (w *walker) note(node ast.Node, m mode, places ...Location) {
	for _, l := range places {
		byAddress := l.Path.endsWith(address)
		if byAddress || m == gives {
			l = l.Plus(Deep)
		}
		w.accesses = append(w.accesses, access{Location: l, node: node, mode: m, byAddress: byAddress})
	}
}

func (w *walker) does(node ast.Node, side kube.Side) {
	if side != 0 {
		w.accesses = append(w.accesses, access{node: node, side: side})
		w.sawUnknown = w.sawUnknown || side&kube.Unknown != 0
	}
}

func (w *walker) walk(root ast.Node) { ast.Inspect(root, w.visit) }

func (w *walker) visit(node ast.Node) (descend bool) {
	if w.hasty && w.sawUnknown {
		return false
	}
	switch node := node.(type) {
	case ast.Expr:
		w.read(node)
	case *ast.AssignStmt:
		w.assignAll(node.Lhs, node.Rhs)
		if node.Tok != token.ASSIGN && node.Tok != token.DEFINE {
			w.read(node.Lhs[0])
		}
	case *ast.IncDecStmt:
		w.read(node.X)
		w.assign(node.X, nil, stores)
	case *ast.ValueSpec:
		names := make([]ast.Expr, len(node.Names))
		for i, name := range node.Names {
			names[i] = name
		}
		w.assignAll(names, node.Values)
	case *ast.ReturnStmt:
		w.returns(node)
	case *ast.RangeStmt:
		w.ranges(node)
		w.walk(node.Body)
	case *ast.SendStmt:
		w.read(node.Chan)
		w.note(node, gives, w.read(node.Value)...)
		w.does(node, kube.Syncs)
	case *ast.TypeSwitchStmt:
		w.switchesOnType(node)
		return true
	case *ast.GoStmt:
		w.does(node, kube.Unknown)
		w.givesVariables(node.Call, node.Call)
		return true
	default:
		return true
	}
	return false
}

func (w *walker) assignAll(targets, values []ast.Expr) {
	var shared []Location
	for i, target := range targets {
		m := stores
		if i < len(values) {
			shared = w.read(values[i])
			if len(targets) == len(values) && w.extends(values[i], target) {
				m = adds
			}
		}
		w.assign(target, shared, m)
	}
}

func (w *walker) assign(target ast.Expr, value []Location, m mode) {
	if id, ok := target.(*ast.Ident); target == nil || ok && id.Name == "_" {
		return
	}
	if index, ok := ast.Unparen(target).(*ast.IndexExpr); ok && is.A[*types.Map](w.info.TypeOf(index.X).Underlying()) {
		m = adds
	}
	if field, ok := ast.Unparen(target).(*ast.SelectorExpr); ok && (field.Sel.Name == "ResourceVersion" || field.Sel.Name == kube.Metadata) {
		w.does(target, setsVersion)
	}
	places := w.eval(target)
	w.note(target, m, places...)
	if canShare(w.info.TypeOf(target)) {
		w.addAliases(places, value, target.Pos())
	}
}

// extends reports whether value is list with some entries added: by append, or by a helper that returns no less.
func (w *walker) extends(value, list ast.Expr) bool {
	call, ok := ast.Unparen(value).(*ast.CallExpr)
	if !ok {
		return false
	}
	operands, _ := w.operands(call)
	grown := 0
	if callee := typeutil.Callee(w.info, call); callee != types.Universe.Lookup("append") {
		s := w.pkg.summaryOf(callee)
		if s == nil || s.Extends == 0 {
			return false
		}
		grown = s.Extends - 1
	}
	return grown < len(operands) && types.ExprString(operands[grown]) == types.ExprString(list)
}

func (w *walker) returns(ret *ast.ReturnStmt) {
	var value []Location
	for i := range w.results.Len() {
		result := Location{Var: w.results.At(i)}
		if i < len(ret.Results) {
			value = w.read(ret.Results[i])
		} else if len(ret.Results) == 0 {
			w.note(ret, reads, result.Plus(Deep))
		}
		if canShare(result.Var.Type()) {
			w.addAliases([]Location{result}, value, ret.Pos())
		}
	}
}

func (w *walker) ranges(loop *ast.RangeStmt) {
	all := w.read(loop.X)
	entries := plus(all, Deref)
	switch w.info.TypeOf(loop.X).Underlying().(type) {
	case *types.Slice, *types.Map, *types.Pointer, *types.Basic:
	case *types.Array:
		entries = all
	case *types.Chan:
		w.does(loop.X, kube.Syncs)
		entries = []Location{elsewhere(loop.Pos())}
	default:
		// An iterator runs the code of whoever made it, and only a call in the header shows who did.
		if !is.A[*ast.CallExpr](loop.X) {
			w.does(loop.X, kube.Unknown)
		}
		entries = plus(all, Deep)
	}
	w.assign(loop.Key, plus(all, Deep), stores)
	w.assign(loop.Value, entries, stores)
}

func (w *walker) switchesOnType(stmt *ast.TypeSwitchStmt) {
	assign, ok := stmt.Assign.(*ast.AssignStmt)
	if !ok {
		return
	}
	value := w.eval(assign.Rhs[0])
	for _, clause := range stmt.Body.List {
		if v, ok := w.info.Implicits[clause].(*types.Var); ok {
			w.addAliases([]Location{{Var: v}}, value, clause.Pos())
		}
	}
}

// givesVariables notes that the variables which code takes from outside can be used at any time from now on.
func (w *walker) givesVariables(at, code ast.Node) {
	for node := range ast.Preorder(code) {
		if id, ok := node.(*ast.Ident); ok {
			if v, ok := w.info.Uses[id].(*types.Var); ok && !v.IsField() && (v.Pos() < code.Pos() || code.End() <= v.Pos()) {
				w.note(at, gives, Location{v, address})
			}
		}
	}
}
