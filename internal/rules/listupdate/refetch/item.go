package refetch

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An item is the object of one round of the loop.
type item struct {
	object types.Type // the struct, never a pointer
	index  *types.Var
	// views are its names, each made from the one before. In the retry they all stand for the fresh object.
	views []*view
	// copies are the variables between the views and the write that must stay objects of their own.
	copies []*types.Var
}

// A view is a name for the item: list.Items[i], the range variable, or a local pointer to it or copy of it.
type view struct {
	variable *types.Var // nil for list.Items[i]
	text     string
	pointer  bool
	def      *step // nil if the loop's header gives it
	copied   bool  // it has other memory than the view before it, or than the list
	deep     bool
}

// findItem follows the written object back to the loop's header.
func (r *rewrite) findItem() bool {
	written := r.request.object
	index, value := r.loopVariables()
	pointer, ok := r.Info.TypeOf(written).Underlying().(*types.Pointer)
	if !ok || !kube.IsObject(pointer) {
		return false
	}
	it := &r.item
	it.object, it.index = pointer.Elem(), index
	var element *view
	if first := r.findElement(r.body); first != nil {
		element = &view{text: r.Text(first), pointer: isPointer(r.Info.TypeOf(first))}
		it.views = append(it.views, element)
	}
	if value != nil {
		it.views = append(it.views, &view{variable: value, text: value.Name(), pointer: isPointer(value.Type()), copied: !isPointer(value.Type())})
	}
	var chain []*view
	source, _ := r.sourceOf(written)
	for r.viewOf(source) == nil {
		v := r.local(source)
		made, stmt := r.definition(v)
		at := slices.IndexFunc(r.steps, func(s *step) bool { return s.stmt == stmt })
		if at < 0 || !kube.IsObject(v.Type()) {
			return len(chain) == 0 && r.adoptCopy(v)
		}
		next := &view{variable: v, text: v.Name(), pointer: isPointer(v.Type()), def: r.steps[at]}
		if source, next.deep = r.sourceOf(made); r.local(source) == nil && r.viewOf(source) == nil {
			return len(chain) == 0 && r.adoptCopy(v)
		}
		next.copied = next.deep || !next.pointer
		chain = append(chain, next)
	}
	if r.viewOf(source) == element && value != nil {
		// The range variable is only there for the filter.
		it.views[0].copied = it.views[1].copied
		slices.Reverse(it.views)
	}
	slices.Reverse(chain)
	it.views = append(it.views, chain...)
	return r.splitCopies()
}

// adoptCopy takes a written variable that some call makes from the item.
func (r *rewrite) adoptCopy(v *types.Var) bool {
	r.item.copies = []*types.Var{v}
	if v == nil || !declaredIn(v, r.body) || len(r.item.views) != 1 {
		return false
	}
	listed := r.item.views[0].variable
	if listed == nil {
		return types.Identical(kube.Named(r.Info.TypeOf(r.findElement(r.body))).Type(), r.item.object)
	}
	return kube.IsObject(listed.Type()) && types.Identical(kube.Named(listed.Type()).Type(), r.item.object)
}

// sourceOf strips &, * and DeepCopy from expr.
func (r *rewrite) sourceOf(expr ast.Expr) (source ast.Expr, deep bool) {
	expr = ast.Unparen(edit.Operand(expr))
	if star, ok := expr.(*ast.StarExpr); ok {
		return r.sourceOf(star.X)
	}
	if _, fn, recv := r.callee(expr); recv != nil && fn.Name() == "DeepCopy" {
		source, _ = r.sourceOf(recv)
		return source, true
	}
	return expr, false
}

func (r *rewrite) findElement(node ast.Node) ast.Expr {
	for n := range ast.Preorder(node) {
		if expr, ok := n.(*ast.IndexExpr); ok && r.isElement(expr) {
			return expr
		}
	}
	return nil
}

func (r *rewrite) isElement(expr *ast.IndexExpr) bool {
	return r.item.index != nil && r.local(expr.Index) == r.item.index && r.isItems(expr.X)
}

// viewOf returns the view that node is, or nil.
func (r *rewrite) viewOf(node ast.Node) *view {
	var variable *types.Var
	switch node := node.(type) {
	case *ast.Ident:
		if variable = r.local(node); variable == nil {
			return nil
		}
	case *ast.IndexExpr:
		if !r.isElement(node) {
			return nil
		}
	default:
		return nil
	}
	return r.item.viewNamed(variable)
}

func (it *item) viewNamed(variable *types.Var) *view {
	if i := slices.IndexFunc(it.views, func(v *view) bool { return v.variable == variable }); i >= 0 {
		return it.views[i]
	}
	return nil
}

// shares reports whether two views are the same memory.
func (it *item) shares(a, b *view) bool {
	i, j := slices.Index(it.views, a), slices.Index(it.views, b)
	return !slices.ContainsFunc(it.views[min(i, j)+1:max(i, j)+1], func(v *view) bool { return v.copied })
}

// splitCopies ends the views at the first copy whose original is still looked at once the copy has changed.
func (r *rewrite) splitCopies() bool {
	it := &r.item
	for i, v := range it.views {
		if i > 0 && v.copied && r.outlives(it.views[:i], v) {
			for _, rest := range it.views[i:] {
				it.copies = append(it.copies, rest.variable)
			}
			it.views = it.views[:i]
			return v.def != nil
		}
	}
	return true
}

// outlives reports whether the code can tell a copy from its originals.
func (r *rewrite) outlives(originals []*view, copied *view) bool {
	made, changed := copied.def == nil, false
	for _, s := range r.steps {
		if r.item.definedBy(s) != nil {
			made = made || s == copied.def
			continue
		}
		uses := slices.DeleteFunc(r.dataUses(r.allNodes(s)...), func(use ast.Expr) bool { return !slices.Contains(originals, r.viewOf(use)) })
		changes := made && r.changesItem(s)
		if len(uses) > 0 && (changed || changes && !isPlainStore(s.stmt, uses) || r.keepsReference(s)) {
			return true
		}
		changed = changed || changes
	}
	return false
}

// isPlainStore reports whether stmt has read all the uses before it changes anything.
func isPlainStore(stmt ast.Stmt, uses []ast.Expr) bool {
	assign, ok := stmt.(*ast.AssignStmt)
	return ok && uses[0].Pos() > assign.TokPos
}

// keepsReference reports whether a step leaves a variable behind that may point into the item.
func (r *rewrite) keepsReference(s *step) bool {
	for v := range r.effects.Of(r.nodes(s)...).Assigns {
		_, isBasic := v.Type().Underlying().(*types.Basic)
		if !isBasic && !kube.IsError(v.Type()) && r.item.viewNamed(v) == nil && v.Name() != "_" && v.Parent().Contains(r.write.Pos()) {
			return true
		}
	}
	return false
}

func (it *item) definedBy(s *step) *view {
	if i := slices.IndexFunc(it.views, func(v *view) bool { return v.def == s }); i >= 0 {
		return it.views[i]
	}
	return nil
}

// owns reports whether v holds the item or a copy that leads to the write.
func (r *rewrite) owns(v *types.Var) bool {
	return r.item.viewNamed(v) != nil || slices.Contains(r.item.copies, v) || slices.Contains(r.list.vars, v)
}

// changesItem reports whether a step changes the item on the way to the write.
func (r *rewrite) changesItem(s *step) bool {
	return slices.ContainsFunc(r.effects.Of(r.nodes(s)...).Written(), func(v *types.Var) bool {
		return r.owns(v) && !declaredIn(v, s.stmt)
	})
}

// dataUses returns the uses of views that may tell the listed item from a fresh one with the same UID.
func (r *rewrite) dataUses(nodes ...ast.Node) []ast.Expr {
	var uses []ast.Expr
	for _, node := range nodes {
		ast.Inspect(node, func(n ast.Node) bool {
			if r.viewOf(n) == nil {
				return true
			}
			if id, _ := n.(*ast.Ident); r.Info.Defs[id] == nil && !r.onlyIdentifies(n) {
				uses = append(uses, n.(ast.Expr))
			}
			return false
		})
	}
	return uses
}

// onlyIdentifies reports whether a use of the item reads no more than what never changes.
func (r *rewrite) onlyIdentifies(use ast.Node) bool {
	for _, node := range r.Enclosing(use)[1:] {
		switch node := node.(type) {
		case *ast.ParenExpr, *ast.UnaryExpr:
		case *ast.SelectorExpr:
			if node.Sel.Name != kube.Metadata {
				return isIdentity(node.Sel.Name, "Get")
			}
		case *ast.CallExpr:
			_, fn, _ := r.callee(node)
			return kube.IsKeyOf(fn) || kube.IsEvent(fn)
		default:
			return false
		}
	}
	return false
}

func isIdentity(name, accessor string) bool {
	return slices.ContainsFunc([]string{"Name", "Namespace", "UID"}, func(field string) bool { return name == field || name == accessor+field })
}

// replacesItem reports whether node makes the item another object, or gives it another version.
func (r *rewrite) replacesItem(node ast.Node) bool {
	isItem := func(expr ast.Expr) bool {
		if selector, ok := expr.(*ast.SelectorExpr); ok && selector.Sel.Name == kube.Metadata {
			expr = selector.X
		}
		source, _ := r.sourceOf(expr)
		return r.viewOf(source) != nil || slices.Contains(r.item.copies, r.local(source))
	}
	setsIdentity := func(expr ast.Expr, prefix string) bool {
		selector, ok := expr.(*ast.SelectorExpr)
		if !ok || len(selector.Sel.Name) <= len(prefix) || selector.Sel.Name[:len(prefix)] != prefix {
			return false
		}
		field := selector.Sel.Name[len(prefix):]
		return (isIdentity(field, "") || field == "ResourceVersion") && isItem(selector.X)
	}
	return contains(node, func(call *ast.CallExpr) bool { return setsIdentity(call.Fun, "Set") }) ||
		contains(node, func(assign *ast.AssignStmt) bool {
			return slices.ContainsFunc(assign.Lhs, func(target ast.Expr) bool {
				fromItself := len(r.dataUses(asNodes(assign.Rhs)...)) > 0
				return setsIdentity(target, "") || assign.Tok != token.DEFINE && isItem(target) && !fromItself
			})
		})
}
