package refetch

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
)

var opposites = map[token.Token]token.Token{
	token.EQL: token.NEQ, token.NEQ: token.EQL, token.LSS: token.GEQ, token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR,
}

// negation returns the opposite of a condition, as a programmer would write it. It is fit to stand beside ||.
func (c *closure) negation(cond ast.Expr) string {
	switch cond := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if cond.Op == token.NOT {
			return c.spellNode(ast.Unparen(cond.X))
		}
	case *ast.BinaryExpr:
		basic, _ := c.Info.TypeOf(cond.X).Underlying().(*types.Basic)
		if cond.Op == token.LAND {
			return c.negation(cond.X) + " || " + c.negation(cond.Y)
		} else if op, ok := opposites[cond.Op]; ok && (basic == nil || basic.Info()&types.IsFloat == 0) { // NaN fails both a test and its opposite
			return c.spellNode(cond.X) + " " + op.String() + " " + c.spellNode(cond.Y)
		}
		return "!(" + c.spellNode(cond) + ")"
	}
	return "!" + c.spellNode(cond)
}

// notePassed notes the maps of the item that have an entry if cond has the given outcome.
func (c *closure) notePassed(cond ast.Expr, outcome bool) {
	test, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if !ok {
		return
	}
	if test.Op == token.LAND && outcome || test.Op == token.LOR && !outcome {
		c.notePassed(test.X, outcome)
		c.notePassed(test.Y, outcome)
	}
	entry, ok := test.X.(*ast.IndexExpr)
	value := c.Info.Types[test.Y].Value
	if !ok || value == nil || value.Kind() != constant.String || test.Op != token.EQL && test.Op != token.NEQ {
		return
	}
	if isEqual := (test.Op == token.EQL) == outcome; isEqual == (constant.StringVal(value) != "") {
		if field, ok := entry.X.(*ast.SelectorExpr); ok && c.nameOf(field.X) != nil {
			c.filled = append(c.filled, effect.FieldPath(field.Sel.Name))
		}
	}
}
