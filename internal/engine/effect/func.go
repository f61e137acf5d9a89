package effect

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Set is what some code may do, apart from logging and reading from the API server.
type Set struct {
	// Assigns holds the local variables that it declares or assigns, whole or in part.
	Assigns map[*types.Var]bool
	// Changes holds those through which it changes memory that others may share.
	Changes map[*types.Var]bool
	// Unknown is set if it may do anything else. The other fields are then incomplete.
	Unknown bool
}

// Written returns the variables of both kinds.
func (s Set) Written() []*types.Var {
	return slices.AppendSeq(slices.Collect(maps.Keys(s.Assigns)), maps.Keys(s.Changes))
}

// Writes reports whether v is of either kind.
func (s Set) Writes(v *types.Var) bool { return s.Assigns[v] || s.Changes[v] }

// A Func answers for the code in one function body.
type Func struct {
	pkg    *Package
	body   ast.Node
	shares map[*types.Var][]*types.Var // the variables whose memory each one may point into
}

// Func returns the means to ask about the code in the body of a top-level function.
func (p *Package) Func(body ast.Node) *Func { return &Func{pkg: p, body: body} }

// Of returns what the nodes do. A function literal among them counts as called.
func (f *Func) Of(nodes ...ast.Node) Set {
	f.pkg.mu.Lock()
	defer f.pkg.mu.Unlock()
	return f.of(nil, nodes...)
}

// Besides returns what the function does apart from one of its calls.
func (f *Func) Besides(call *ast.CallExpr) Set {
	f.pkg.mu.Lock()
	defer f.pkg.mu.Unlock()
	return f.of(call, f.body)
}

func (f *Func) of(ignored *ast.CallExpr, nodes ...ast.Node) Set {
	w := walker{Func: f, ignored: ignored, Set: Set{Assigns: map[*types.Var]bool{}, Changes: map[*types.Var]bool{}}}
	for _, node := range nodes {
		// A summary needs no more than the first unknown effect.
		ast.Inspect(node, func(n ast.Node) bool { return (!w.Unknown || node != f.body) && w.visit(n) })
	}
	return w.Set
}

type walker struct {
	*Func
	Set
	ignored *ast.CallExpr
}

func (w *walker) visit(node ast.Node) bool {
	info := w.pkg.info
	switch node := node.(type) {
	case *ast.Ident:
		if v, ok := info.Defs[node].(*types.Var); ok && !v.IsField() {
			w.Assigns[v] = true
		}
	case *ast.AssignStmt:
		for _, target := range node.Lhs {
			w.store(target)
		}
	case *ast.IncDecStmt:
		w.store(node.X)
	case *ast.RangeStmt:
		w.store(node.Key)
		w.store(node.Value)
		switch info.TypeOf(node.X).Underlying().(type) {
		case *types.Chan:
			w.Unknown = true
		case *types.Signature:
			_, isCall := node.X.(*ast.CallExpr)
			w.Unknown = w.Unknown || !isCall
		}
	case *ast.GoStmt, *ast.SendStmt, *ast.SelectStmt:
		w.Unknown = true
	case *ast.UnaryExpr:
		w.Unknown = w.Unknown || node.Op == token.ARROW
	case *ast.CallExpr:
		if node != w.ignored {
			w.call(node)
		}
	}
	return true
}

func (w *walker) store(target ast.Expr) {
	info := w.pkg.info
	switch target := ast.Unparen(target).(type) {
	case nil:
	case *ast.Ident:
		if v, ok := info.ObjectOf(target).(*types.Var); ok {
			w.Assigns[v] = true
			w.Unknown = w.Unknown || v.Kind() == types.PackageVar
		}
	case *ast.SelectorExpr:
		if selection := info.Selections[target]; selection == nil {
			w.Unknown = true // a variable of another package
		} else if selection.Indirect() {
			w.change(target.X)
		} else {
			w.store(target.X)
		}
	default:
		w.change(target)
	}
}

// change records a change of the memory that expr is or points to.
func (w *walker) change(expr ast.Expr) {
	for todo := w.roots(expr); len(todo) > 0; todo = todo[1:] {
		if v := todo[0]; !w.Changes[v] {
			w.Changes[v] = true
			w.Unknown = w.Unknown || v.Kind() == types.PackageVar
			todo = append(todo, w.sharedBy(v)...)
		}
	}
}

func (w *walker) call(call *ast.CallExpr) {
	info := w.pkg.info
	if _, isLiteral := ast.Unparen(call.Fun).(*ast.FuncLit); isLiteral || info.Types[call.Fun].IsType() {
		return
	}
	callee := typeutil.Callee(info, call)
	if _, ok := callee.(*types.Builtin); ok {
		w.builtin(callee.Name(), call.Args)
		return
	}
	sig, ok := info.TypeOf(call.Fun).Underlying().(*types.Signature)
	if !ok || callee == nil {
		w.Unknown = true
		return
	}
	args, recv := operands(info, call)
	if printsToStream(info, callee, args) {
		return
	}
	changed, known := w.pkg.effectOf(callee, sig, recv)
	w.Unknown = w.Unknown || !known
	fixed := len(args) - len(call.Args) + sig.Params().Len() - 1
	for i, arg := range args {
		isReceiver := i == 0 && recv != nil
		if slices.Contains(changed, min(i, max(fixed, 0))) && (isReceiver || canShare(info.TypeOf(arg))) {
			w.change(arg)
		}
		if passed, ok := info.TypeOf(arg).Underlying().(*types.Signature); ok && !isReceiver {
			w.callback(arg, passed)
		}
	}
}

// callback accounts for a function that is passed to another.
func (w *walker) callback(arg ast.Expr, sig *types.Signature) {
	switch ast.Unparen(arg).(type) {
	case *ast.FuncLit, *ast.CallExpr: // visited in their own right
	default:
		fn, ok := typeutil.Callee(w.pkg.info, &ast.CallExpr{Fun: arg}).(*types.Func)
		if !ok {
			w.Unknown = true
		} else if changed, known := w.pkg.effectOf(fn, sig, nil); !known || len(changed) > 0 {
			w.Unknown = true
		}
	}
}

func (w *walker) builtin(name string, args []ast.Expr) {
	switch name {
	case "delete", "clear", "copy":
		w.change(args[0])
	case "append":
		if _, overwrites := ast.Unparen(args[0]).(*ast.SliceExpr); overwrites {
			w.change(args[0])
		}
	case "close", "recover":
		w.Unknown = true
	}
}

// effectOf returns the arguments that a call changes, and whether that is all that it does.
func (p *Package) effectOf(callee types.Object, sig *types.Signature, recv types.Type) (changed []int, known bool) {
	fn, isFunc := callee.(*types.Func)
	if v, ok := callee.(*types.Var); ok && v.Kind() != types.PackageVar {
		return nil, false // the name of a field or a local says nothing of the function in it
	}
	_, isAccessor := kube.Accessor(callee, sig, recv)
	_, isRequest := kube.Classify(callee, sig, recv)
	if isFunc && !isAccessor && !isRequest && !kube.OnlyLogs(fn) {
		if s := p.summaryOf(fn.Origin()); s != nil {
			return s.Changes, !s.Unknown
		}
	}
	return kube.Repeatable(callee, sig, recv)
}

// operands returns the receiver, if any, and the arguments of a call, and the receiver's type.
func operands(info *types.Info, call *ast.CallExpr) (args []ast.Expr, recv types.Type) {
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		if selection := info.Selections[selector]; selection != nil && selection.Kind() == types.MethodVal {
			return append([]ast.Expr{selector.X}, call.Args...), selection.Recv()
		}
	}
	return call.Args, nil
}

// printsToStream reports whether a call is fmt.Fprint or its kin on a file or an
// unknown writer, which is how a command logs.
func printsToStream(info *types.Info, callee types.Object, args []ast.Expr) bool {
	switch kube.Name(callee) {
	case "fmt.Fprint", "fmt.Fprintf", "fmt.Fprintln":
		return types.IsInterface(info.TypeOf(args[0])) || kube.Is(info.TypeOf(args[0]), "os", "File")
	}
	return false
}
