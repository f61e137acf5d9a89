package refetch

import (
	"go/ast"
	"go/types"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// addSelectors skips an item that the List would no longer return. It fails on an option that it cannot test.
func (c *closure) addSelectors() bool {
	call := c.list.call
	options := call.Syntax().Args
	if call.API.Style == kube.Runtime {
		options = options[2:]
	}
	return all(options, func(option ast.Expr) bool {
		t := c.Info.TypeOf(option)
		return kube.IsContext(t) || isString(t) || c.addOption(option) // a plain string is the namespace
	})
}

func (c *closure) addOption(option ast.Expr) bool {
	kind := kube.ListOptionOf(c.Info.TypeOf(option))
	if kind == kube.Timeless || c.Info.Types[option].IsNil() {
		return true
	}
	if kind == kube.LabelValues && c.local(option) != nil {
		return c.addLabelSet(option)
	}
	value := c.valueOf(option)
	if kind == 0 {
		kind = kube.ListOptionOf(c.Info.TypeOf(value))
	}
	literal, isLiteral := ast.Unparen(edit.Operand(value)).(*ast.CompositeLit)
	switch {
	case kind == kube.Timeless, c.isEmptyVariable(option):
		return true
	case kind == kube.LabelValues:
		return c.addLabelValues(value)
	case kind == kube.LabelSelector:
		return c.addLabelSelector(option)
	case kube.IsFieldSelector(c.Info.TypeOf(option)):
		return c.addFieldSelector(value)
	case !isLiteral:
		return false
	case kind == kube.LabelKeys:
		return all(literal.Elts, func(key ast.Expr) bool { return c.addLabelTest(key, "!%s.Has(%s)") })
	case kind == kube.FieldValues:
		return c.addFieldValues(literal)
	case kind == kube.Options:
		return all(literal.Elts, c.addOptionsField)
	}
	_, isSlice := c.Info.TypeOf(literal).Underlying().(*types.Slice)
	return isSlice && all(literal.Elts, c.addOption)
}

// valueOf returns the value of a variable that is set once and that only the List is given, or else expr.
func (c *closure) valueOf(expr ast.Expr) ast.Expr {
	v := edit.Variable(c.Info, expr)
	if value, _ := c.definition(v); value != nil && c.isUntouched(v) {
		return c.valueOf(value)
	}
	return expr
}

// isUntouched reports whether v keeps the value that it is declared with.
func (c *closure) isUntouched(v *types.Var) bool {
	return !c.isWrittenAfter(v, v.Pos()) && (isBasic(v.Type()) || all(edit.Uses(c.Info, c.top, v), func(use *ast.Ident) bool {
		stmt, _ := c.Statement(use)
		return use.Pos() > c.list.call.Syntax().Pos() || !c.effects.Of(stmt).Unknown
	}))
}

// isEmptyVariable reports whether expr is a variable that keeps its zero value.
func (c *closure) isEmptyVariable(expr ast.Expr) bool {
	v := edit.Variable(c.Info, expr)
	return v != nil && contains(c.top, func(spec *ast.ValueSpec) bool { return declaredIn(v, spec) && spec.Values == nil }) && c.isUntouched(v)
}

// again returns the source of a part of the List's options, if it has the same value in the retry.
func (c *closure) again(expr ast.Expr) (string, bool) {
	text, ok := c.outer(expr)
	return text, ok && all(c.locals(expr), func(v *types.Var) bool { return !c.isWrittenAfter(v, expr.End()) })
}

func (c *closure) addOptionsField(element ast.Expr) bool {
	pair, ok := element.(*ast.KeyValueExpr)
	if !ok {
		return false
	}
	isText := isBasic(c.Info.TypeOf(pair.Value))
	switch name := pair.Key.(*ast.Ident).Name; {
	case name == "LabelSelector" && isText:
		return c.addLabelText(pair.Value)
	case name == "FieldSelector" && isText:
		return c.addFieldText(pair.Value)
	case name == "LabelSelector", name == "FieldSelector", name == "Selector", name == "Raw":
		return c.addOption(pair.Value)
	}
	return true
}
