package refetch

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An item is the object of one round of the loop.
type item struct {
	kind  types.Type // the struct, never a pointer
	index *types.Var
	// names holds all that the loop calls it. In the retry they all stand for the fresh object.
	names []*name
	// source is the name that is written, or that the written copy is made from.
	source *name
	copied *types.Var // holds that copy
}

// A name is list.Items[i], the range variable, or a variable that is declared with one of these or its address.
type name struct {
	variable *types.Var // nil for list.Items[i]
	text     string
	pointer  bool
	object   effect.Location
	def      ast.Stmt // nil if the loop's header gives it
	inList   bool     // it is the list's own memory, and no copy of the struct
}

func (l *loop) findItem() error {
	l.findNames()
	written := edit.Operand(l.send.Call.ArgSyntax(l.send.Call.API.Object))
	if v := l.Var(written); v != nil && l.nameOf(written) == nil && edit.DeclaredIn(v, l.body) {
		l.item.copied = v
		if written, _ = l.Definition(v); edit.MethodCall(written, "DeepCopy") == nil {
			written = nil
		}
	}
	if original := edit.MethodCall(written, "DeepCopy"); original != nil {
		written = original
	}
	if l.item.source = l.nameOf(written); l.item.source == nil || !kube.IsObject(l.Info.TypeOf(written)) {
		return errors.New("the written object is neither the loop's item nor a plain DeepCopy of it")
	}
	l.item.kind = kube.Named(l.Info.TypeOf(written)).Type()
	return l.checkListUses()
}

func (l *loop) findNames() {
	it := &l.item
	add := func(expr ast.Expr, def ast.Stmt, inList bool) {
		_, pointer := l.Info.TypeOf(expr).Underlying().(*types.Pointer)
		if object, err := l.Object(expr); err == nil {
			it.names = append(it.names, &name{l.Var(expr), l.Text(expr), pointer, object, def, inList && (pointer || l.Var(expr) == nil)})
		}
	}
	switch loop := l.stmt.(type) {
	case *ast.RangeStmt:
		if _, counts := l.Info.TypeOf(loop.X).Underlying().(*types.Basic); loop.Tok == token.DEFINE && (counts || l.isItems(loop.X)) {
			if it.index = l.Var(loop.Key); l.Var(loop.Value) != nil {
				add(loop.Value, nil, true)
			}
		}
	case *ast.ForStmt:
		if post, ok := loop.Post.(*ast.IncDecStmt); ok {
			it.index = l.Var(post.X)
		}
	}
	if it.index != nil && l.Effects(l.body).Writing(effect.Location{Var: it.index}) != nil {
		it.index = nil
	}
	if elements := slices.DeleteFunc(edit.Find[*ast.IndexExpr](l.body), func(e *ast.IndexExpr) bool { return !l.isElement(e) }); len(elements) > 0 {
		add(elements[0], nil, true)
	}
	for _, s := range l.steps {
		if assign, ok := s.stmt.(*ast.AssignStmt); ok && assign.Tok == token.DEFINE && len(assign.Lhs) == 1 {
			if from := l.nameOf(edit.Operand(assign.Rhs[0])); from != nil {
				add(assign.Lhs[0], assign, from.inList)
			}
		}
	}
}

func (l *loop) isElement(expr *ast.IndexExpr) bool {
	return l.item.index != nil && l.Var(expr.Index) == l.item.index && l.isItems(expr.X)
}

// nameOf returns the name that node is, or nil.
func (l *loop) nameOf(node ast.Node) *name {
	var variable *types.Var
	switch node := node.(type) {
	case *ast.Ident:
		if variable = l.Var(node); variable == nil {
			return nil
		}
	case *ast.IndexExpr:
		if !l.isElement(node) {
			return nil
		}
	default:
		return nil
	}
	return l.item.named(variable)
}

func (it *item) named(variable *types.Var) *name {
	if i := slices.IndexFunc(it.names, func(n *name) bool { return n.variable == variable }); i >= 0 {
		return it.names[i]
	}
	return nil
}

// objects returns the memory of the item under all its names, and of its copy.
func (it *item) objects() (all []effect.Location) {
	for _, n := range it.names {
		all = append(all, n.object)
	}
	if it.copied != nil {
		all = append(all, effect.ObjectIn(it.copied))
	}
	return all
}

// defines reports whether a step only gives the item a name.
func (it *item) defines(s *step) bool {
	return slices.ContainsFunc(it.names, func(n *name) bool { return n.def == s.stmt })
}

// copiesInPlace reports whether a step is item = item.DeepCopy(), which a fresh object has no need of.
func (l *loop) copiesInPlace(s *step) bool {
	assign, ok := s.stmt.(*ast.AssignStmt)
	return ok && assign.Tok == token.ASSIGN && len(assign.Lhs) == 1 && l.item.source.variable != nil &&
		l.nameOf(assign.Lhs[0]) == l.item.source && l.nameOf(edit.MethodCall(assign.Rhs[0], "DeepCopy")) == l.item.source
}

// uses returns the uses of the item's names in the nodes.
func (l *loop) uses(nodes ...ast.Node) (uses []ast.Node) {
	for _, root := range nodes {
		ast.Inspect(root, func(node ast.Node) bool {
			if l.nameOf(node) != nil {
				uses = append(uses, node)
			}
			return l.nameOf(node) == nil
		})
	}
	return uses
}

// renamings returns the splices that put one name in the place of each in the nodes.
func (l *loop) renamings(to *name, nodes ...ast.Node) (splices []edit.Splice) {
	for _, use := range l.uses(nodes...) {
		from := l.nameOf(use)
		splice := edit.Replacing(use, to.value())
		if from.pointer {
			splice.Text = to.address()
		}
		switch parent := l.Parent(use).(type) {
		case *ast.SelectorExpr:
			splice.Text = to.text
		case *ast.StarExpr:
			splice = edit.Replacing(parent, to.value())
		case *ast.UnaryExpr:
			if parent.Op == token.AND && !from.pointer {
				splice = edit.Replacing(parent, to.address())
			}
		}
		splices = append(splices, splice)
	}
	return splices
}

func (n *name) address() string {
	if n.pointer {
		return n.text
	}
	return "&" + n.text
}

func (n *name) value() string {
	if n.pointer {
		return "*" + n.text
	}
	return n.text
}

// field spells a field of the metadata.
func (l *loop) field(of *name, field string) string {
	if kube.IsUnstructured(l.item.kind) {
		return of.text + ".Get" + field + "()"
	}
	return of.text + "." + field
}
