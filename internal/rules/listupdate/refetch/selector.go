package refetch

import (
	"cmp"
	"errors"
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// addSelector skips an item that the List would no longer return.
func (c *closure) addSelector() error {
	options := c.list.call.Syntax().Args
	if c.list.call.API.Style == kube.Runtime {
		options = options[2:]
	}
	var selectors []ast.Expr
	for _, option := range options {
		if t := c.Info.TypeOf(option); !kube.IsContext(t) && !types.Identical(t, types.Typ[types.String]) { // a plain string is the namespace
			found, err := c.selectorsIn(option)
			if err != nil {
				return err
			}
			selectors = append(selectors, found...)
		}
	}
	switch len(selectors) {
	case 0:
		return nil
	case 1:
		return c.addLabelTest(selectors[0])
	}
	return errors.New("the List has several label selectors, and versions of controller-runtime combine those differently")
}

// selectorsIn returns the label selectors in an option, which must narrow the List in no other way that can change.
func (c *closure) selectorsIn(option ast.Expr) (selectors []ast.Expr, err error) {
	switch kind := kube.ListOptionOf(c.Info.TypeOf(option)); {
	case kind == kube.Timeless, c.Info.Types[option].IsNil(), kube.SelectsEverything(c.Callee(option)):
		return nil, nil
	case kind == kube.LabelValues, kind == kube.LabelKeys, kind == kube.LabelSelector:
		return []ast.Expr{option}, nil
	}
	literal, ok := edit.Operand(c.valueOf(option)).(*ast.CompositeLit)
	if !ok || kube.ListOptionOf(c.Info.TypeOf(literal)) != kube.Options && !is.A[*types.Slice](c.Info.TypeOf(literal).Underlying()) {
		return nil, c.Refuse(option, "narrows the List in a way that the retry cannot test again")
	}
	for _, element := range literal.Elts {
		if field, ok := element.(*ast.KeyValueExpr); ok {
			name := types.ExprString(field.Key)
			if !slices.Contains([]string{"LabelSelector", "FieldSelector", "Selector", "Raw"}, name) {
				continue
			} else if element = field.Value; name == "LabelSelector" && program.IsBasic(c.Info.TypeOf(element)) {
				selectors = append(selectors, element)
				continue
			}
		}
		found, inner := c.selectorsIn(element)
		selectors, err = append(selectors, found...), cmp.Or(err, inner)
	}
	return selectors, err
}

// valueOf returns the value of a variable that only the List is given, or else expr.
func (c *closure) valueOf(expr ast.Expr) ast.Expr {
	if v := c.Var(expr); v != nil && len(c.Uses(v)) == 1 {
		if value, _ := c.Definition(v); value != nil && c.OnTheWay(value.End(), c.list.call.Syntax()).Assigning(c.Effects(value)) == nil {
			return value
		}
	}
	return expr
}

func (c *closure) addLabelTest(selector ast.Expr) error {
	text, err := c.again(selector)
	if literal, ok := selector.(*ast.CompositeLit); ok && c.addConstantLabels(literal) {
		return err
	}
	pkg := c.Import(c.at, kube.LabelsPath, "labels", "k8slabels")
	labels := pkg + "Set(" + c.field(c.fresh, "Labels") + ")"
	switch kube.ListOptionOf(c.Info.TypeOf(selector)) {
	case kube.LabelValues:
		if conversion, ok := selector.(*ast.CallExpr); ok && c.Info.Types[conversion.Fun].IsType() {
			text, _ = c.again(conversion.Args[0])
		} else if literal, ok := selector.(*ast.CompositeLit); ok {
			c.skipIf("!%[1]sSelectorFromSet(%[1]sSet%s).Matches(%s)", pkg, c.Between(literal.Lbrace, literal.End()), labels)
			break
		}
		c.skipIf("!%[1]sSelectorFromSet(%[1]sSet(%s)).Matches(%s)", pkg, text, labels)
	case kube.LabelKeys:
		key := c.FreshName(c.at, "key", "label")
		c.printf("\nfor _, %s := range (%s) {\nif !%s.Has(%[1]s) {\nreturn nil\n}\n}", key, text, labels)
	case kube.LabelSelector:
		if c.list.call.API.Style == kube.Runtime { // among its options, nil stands for everything
			c.skipIf("%s != nil && !%[1]s.Matches(%s)", text, labels)
		} else {
			c.skipIf("!%s.Matches(%s)", text, labels)
		}
	default:
		parsed := c.FreshName(c.at, "selector", "labelSelector")
		c.printf("\n%s, %s := %sParse(%s)\nif %[2]s != nil {\nreturn %[2]s\n}", parsed, c.err, pkg, text)
		c.skipIf("!%s.Matches(%s)", parsed, labels)
		c.declaresErr = true
	}
	return err
}

// addConstantLabels tests a map of labels one by one, if no value can be empty. An empty one is not the same as no label.
func (c *closure) addConstantLabels(literal *ast.CompositeLit) bool {
	if slices.ContainsFunc(literal.Elts, func(element ast.Expr) bool {
		pair, ok := element.(*ast.KeyValueExpr)
		return !ok || c.Info.Types[pair.Value].Value == nil || constant.StringVal(c.Info.Types[pair.Value].Value) == ""
	}) {
		return false
	}
	for _, element := range literal.Elts {
		pair := element.(*ast.KeyValueExpr)
		c.skipIf("%s[%s] != %s", c.field(c.fresh, "Labels"), c.Text(pair.Key), c.Text(pair.Value))
		c.filled = append(c.filled, effect.FieldPath(kube.Labels))
	}
	return true
}
