package refetch

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A patch replaces a piece of source in a copy of it.
type patch struct {
	from, to token.Pos
	text     string
}

func replacing(node ast.Node, text string) patch { return patch{node.Pos(), node.End(), text} }

// patched returns the source between two positions with the patches that lie there. Of nested ones it takes the outer.
func (r *rewrite) patched(from, to token.Pos, patches []patch) string {
	patches = slices.SortedStableFunc(slices.Values(patches), func(a, b patch) int {
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(b.to, a.to))
	})
	var text strings.Builder
	for _, p := range patches {
		if from <= p.from && p.to <= to {
			text.WriteString(r.Between(from, p.from) + p.text)
			from = p.to
		}
	}
	return text.String() + r.Between(from, to)
}

// renamings returns the patches that put another view in the place of each view under the nodes.
func (r *rewrite) renamings(to *view, nodes ...ast.Node) []patch {
	var patches []patch
	for _, node := range nodes {
		ast.Inspect(node, func(n ast.Node) bool {
			from := r.viewOf(n)
			if from != nil {
				patches = append(patches, r.renaming(n, from, to))
			}
			return from == nil
		})
	}
	return patches
}

func (r *rewrite) renaming(use ast.Node, from, to *view) patch {
	switch parent := r.Enclosing(use)[1].(type) {
	case *ast.SelectorExpr:
		return replacing(use, to.text)
	case *ast.StarExpr:
		return replacing(parent, to.value())
	case *ast.UnaryExpr:
		if parent.Op == token.AND && !from.pointer {
			return replacing(parent, to.address())
		}
	}
	if from.pointer {
		return replacing(use, to.address())
	}
	return replacing(use, to.value())
}

func (v *view) address() string {
	if v.pointer {
		return v.text
	}
	return "&" + v.text
}

func (v *view) value() string {
	if v.pointer {
		return "*" + v.text
	}
	return v.text
}

// A condition is the source of a boolean expression.
type condition struct {
	text       string
	precedence int // of its outermost operator
}

func comparison(text string) condition { return condition{text, token.EQL.Precedence()} }

func (c condition) under(op token.Token) string {
	if c.precedence < op.Precedence() {
		return "(" + c.text + ")"
	}
	return c.text
}

func joined(op token.Token, conditions ...condition) condition {
	if len(conditions) == 1 {
		return conditions[0]
	}
	var texts []string
	for _, c := range conditions {
		texts = append(texts, c.under(op))
	}
	return condition{strings.Join(texts, " "+op.String()+" "), op.Precedence()}
}

func (r *rewrite) condition(expr ast.Expr, patches []patch) condition {
	c := condition{r.patched(expr.Pos(), expr.End(), patches), token.UnaryPrec}
	if binary, ok := expr.(*ast.BinaryExpr); ok {
		c.precedence = binary.Op.Precedence()
	}
	return c
}

var opposites = map[token.Token]token.Token{
	token.EQL: token.NEQ, token.NEQ: token.EQL, token.LSS: token.GEQ, token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR,
	token.LAND: token.LOR, token.LOR: token.LAND,
}

// negation returns the opposite of a condition, as a programmer would write it.
func (r *rewrite) negation(expr ast.Expr, patches []patch) condition {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.UnaryExpr:
		if expr.Op == token.NOT {
			return r.condition(ast.Unparen(expr.X), patches)
		}
	case *ast.BinaryExpr:
		op, between := opposites[expr.Op], r.Between(expr.OpPos+token.Pos(len(expr.Op.String())), expr.Y.Pos())
		left, right := r.condition(expr.X, patches), r.condition(expr.Y, patches)
		if op == token.LAND || op == token.LOR {
			left, right = r.negation(expr.X, patches), r.negation(expr.Y, patches)
		} else if basic, ok := r.Info.TypeOf(expr.X).Underlying().(*types.Basic); ok && basic.Info()&types.IsFloat != 0 {
			return condition{"!(" + r.condition(expr, patches).text + ")", token.UnaryPrec} // NaN fails both a test and its opposite
		}
		return condition{left.under(op) + " " + op.String() + between + right.under(op), op.Precedence()}
	}
	return condition{"!" + r.condition(ast.Unparen(expr), patches).text, token.UnaryPrec}
}

// missing returns the condition under which control leaves the route at a fork.
func (r *rewrite) missing(f *fork, patches []patch) condition {
	join, compare, test := token.LOR, " == ", r.condition
	if f.toWrite {
		join, compare, test = token.LAND, " != ", r.negation
	}
	var conditions []condition
	for _, expr := range f.cases {
		if f.tag == nil {
			conditions = append(conditions, test(expr, patches))
		} else {
			conditions = append(conditions, comparison(r.condition(f.tag, patches).under(token.ADD)+compare+r.condition(expr, patches).under(token.ADD)))
		}
	}
	return joined(join, conditions...)
}
