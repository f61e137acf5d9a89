package refetch

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A listing is the List that the loop goes through.
type listing struct {
	call *flow.Call
	vars []*types.Var // the list, and the variables that hold its items
	// usedLater is set if other code may look at the items after the write.
	usedLater bool
}

// findList requires that the items reach the loop as the List returned them.
// Whatever filtered or changed them on the way would not be repeated.
func (r *rewrite) findList() bool {
	for _, source := range r.send.Versions {
		if source.Via == nil || source.Via.API.Verb != kube.List || r.list.call != nil && r.list.call != source.Via {
			return false
		}
		r.list.call = source.Via
	}
	call := r.list.call
	if call == nil || call.In != r.send.Call.In || call.Syntax() == nil || call.Syntax().End() > r.loop.Pos() {
		return false
	}
	var list *types.Var
	if call.API.Style == kube.Runtime {
		list = edit.Variable(r.Info, call.ArgSyntax(call.API.Object))
	} else if assign, ok := r.Enclosing(call.Syntax())[1].(*ast.AssignStmt); ok {
		list = r.local(assign.Lhs[0])
	}
	if list == nil {
		return false
	}
	r.list.vars, r.list.usedLater = []*types.Var{list}, !declaredIn(list, r.top) || r.isRepeatedWithoutList()
	for i := 0; i < len(r.list.vars); i++ {
		for _, use := range edit.Uses(r.Info, r.top, r.list.vars[i]) {
			if !r.noteListUse(use) {
				return false
			}
		}
	}
	return true
}

// isRepeatedWithoutList reports whether an outer loop goes through the same items several times.
func (r *rewrite) isRepeatedWithoutList() bool {
	return slices.ContainsFunc(r.Enclosing(r.loop)[1:], func(node ast.Node) bool {
		switch node.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return !within(r.list.call.Syntax(), node)
		}
		return false
	})
}

// noteListUse reports whether a use of the list outside the loop's body leaves the fix safe.
func (r *rewrite) noteListUse(use *ast.Ident) bool {
	if use.Pos() < r.list.call.Syntax().End() || within(use, r.loop) || r.onlyCounts(use) {
		return true
	}
	if use.Pos() > r.loop.End() && !r.isRepeatedWithoutList() {
		r.list.usedLater = true
		return true
	}
	stmt, _ := r.Statement(use)
	if assign, ok := stmt.(*ast.AssignStmt); ok && assign.Tok == token.DEFINE && len(assign.Lhs) == 1 && r.isItems(assign.Rhs[0]) {
		r.list.vars = append(r.list.vars, r.local(assign.Lhs[0]))
		return true
	}
	return r.isLogged(use) || r.isOnOtherPath(use)
}

// isOnOtherPath reports whether node is in a block that returns, so that the loop cannot follow it.
func (r *rewrite) isOnOtherPath(node ast.Node) bool {
	for _, outer := range r.Enclosing(node) {
		if _, isClosure := outer.(*ast.FuncLit); isClosure || within(r.loop, outer) {
			break
		}
		if block, ok := outer.(*ast.BlockStmt); ok {
			_, returns := last(block.List).(*ast.ReturnStmt)
			if returns && all(r.exits(block), func(exit ast.Stmt) bool { _, ok := exit.(*ast.ReturnStmt); return ok }) {
				return true
			}
		}
	}
	return false
}

// onlyCounts reports whether a use of the list says nothing of what is in its items.
func (r *rewrite) onlyCounts(use *ast.Ident) bool {
	path := r.Enclosing(use)
	if selector, ok := path[1].(*ast.SelectorExpr); ok {
		if selector.Sel.Name != "Items" {
			return selector.Sel.Name == "Continue" || selector.Sel.Name == "GetContinue"
		}
		path = path[1:]
	}
	switch parent := path[1].(type) {
	case *ast.CallExpr:
		_, fn, _ := r.callee(parent)
		return fn == types.Universe.Lookup("len")
	case *ast.BinaryExpr:
		return true // a comparison with nil
	}
	return false
}

// isItems reports whether expr is the slice of the listed items.
func (r *rewrite) isItems(expr ast.Expr) bool {
	if _, ok := r.Info.TypeOf(expr).Underlying().(*types.Slice); !ok {
		return false
	}
	if selector, ok := ast.Unparen(expr).(*ast.SelectorExpr); ok && selector.Sel.Name == "Items" {
		expr = selector.X
	}
	return slices.Contains(r.list.vars, r.local(expr))
}

// loopVariables returns the index and the value that the loop gives each item. Either may be nil.
func (r *rewrite) loopVariables() (index, value *types.Var) {
	switch loop := r.loop.(type) {
	case *ast.RangeStmt:
		if loop.Tok != token.DEFINE {
			return nil, nil
		}
		if loop.Value != nil && r.isItems(loop.X) {
			value = r.local(loop.Value)
		}
		if _, counts := r.Info.TypeOf(loop.X).Underlying().(*types.Basic); counts || r.isItems(loop.X) {
			index = r.local(loop.Key)
		}
	case *ast.ForStmt:
		if post, ok := loop.Post.(*ast.IncDecStmt); ok {
			index = r.local(post.X)
		}
	}
	if index != nil && r.effects.Of(r.body).Writes(index) {
		return nil, nil
	}
	return index, value
}
