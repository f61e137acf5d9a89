package refetch

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

func (c *closure) labelsPackage() string {
	return c.Import(c.start(), kube.LabelsPath, "labels", "k8slabels")
}

func (c *closure) freshLabels() string {
	return c.labelsPackage() + "Set(" + c.field(c.fresh, "Labels") + ")"
}

func (c *closure) skipIf(format string, args ...any) {
	c.endIf(comparison(fmt.Sprintf(format, args...)), c.skip("nil"))
}

func (c *closure) addLabelTest(key ast.Expr, format string) bool {
	text, ok := c.again(key)
	c.skipIf(format, c.freshLabels(), text)
	return ok
}

// addLabelValues tests a map of labels.
func (c *closure) addLabelValues(set ast.Expr) bool {
	if call, ok := ast.Unparen(set).(*ast.CallExpr); ok && c.Info.Types[call.Fun].IsType() {
		return c.addLabelValues(call.Args[0])
	}
	literal, ok := ast.Unparen(edit.Operand(set)).(*ast.CompositeLit)
	if !ok {
		return c.addLabelSet(set)
	}
	return all(literal.Elts, func(element ast.Expr) bool {
		pair := element.(*ast.KeyValueExpr)
		key, keyOK := c.again(pair.Key)
		value, valueOK := c.again(pair.Value)
		if c.stringOf(pair.Value) != "" {
			c.skipIf("%s[%s] != %s", c.field(c.fresh, "Labels"), key, value)
		} else { // an empty value is not the same as no label
			c.skipIf("!%[1]sSelectorFromSet(%[1]sSet{%s: %s}).Matches(%s)", c.labelsPackage(), key, value, c.freshLabels())
		}
		return keyOK && valueOK
	})
}

func (c *closure) addLabelSet(set ast.Expr) bool {
	text, ok := c.again(set)
	if t := c.Info.TypeOf(set); kube.Named(t) != nil && !kube.Is(t, kube.LabelsPath, "Set") {
		text = c.labelsPackage() + "Set(" + text + ")"
	}
	c.skipIf("!%sSelectorFromSet(%s).Matches(%s)", c.labelsPackage(), text, c.freshLabels())
	return ok && !isPointer(c.Info.TypeOf(set))
}

// addLabelSelector tests a parsed selector.
func (c *closure) addLabelSelector(selector ast.Expr) bool {
	if call, fn, recv := c.callee(selector); kube.SelectsEverything(fn) {
		return true
	} else if kube.SelectsFromSet(fn) && recv != nil {
		return c.addLabelValues(recv)
	} else if kube.SelectsFromSet(fn) {
		return c.addLabelValues(call.Args[0])
	}
	// Among a List's options, nil stands for everything.
	v := c.local(selector)
	isMade := v != nil && contains(c.top, func(assign *ast.AssignStmt) bool {
		_, isCall := assign.Rhs[0].(*ast.CallExpr)
		return isCall && assign.Lhs[0].Pos() == v.Pos()
	})
	return (isMade || c.list.call.API.Style != kube.Runtime) && c.addMatch(selector)
}

func (c *closure) addMatch(selector ast.Expr) bool {
	text, ok := c.again(selector)
	c.skipIf("!%s.Matches(%s)", text, c.freshLabels())
	return ok
}

var labelTerm = regexp.MustCompile(`^ *(?:(!?)([\w./-]+)|([\w./-]+) *(==?|!=) *([\w.-]+)) *$`)

// addLabelText tests a selector that is given as a string.
func (c *closure) addLabelText(selector ast.Expr) bool {
	if call, fn, recv := c.callee(selector); recv != nil && fn.Name() == "String" && kube.ListOptionOf(c.Info.TypeOf(recv)) != 0 {
		return c.addOption(recv) || c.local(recv) != nil && c.addMatch(recv)
	} else if kube.SelectsFromSet(fn) {
		return c.addLabelValues(call.Args[0])
	}
	terms := strings.Split(c.stringOf(selector), ",")
	if c.Info.Types[selector].Value != nil && terms[0] == "" {
		return true
	}
	if term := labelTerm.FindStringSubmatch(terms[0]); term != nil && len(terms) == 1 && term[2] == terms[0] {
		return c.addLabelTest(selector, "!%s.Has(%s)")
	}
	// The value of a named constant is not copied, as the two could drift apart.
	if _, isLiteral := selector.(*ast.BasicLit); isLiteral && all(terms, labelTerm.MatchString) {
		for _, term := range terms {
			c.addLabelTerm(labelTerm.FindStringSubmatch(term))
		}
		return true
	}
	text, ok := c.again(selector)
	parsed := c.FreshName(c.start(), "selector", "labelSelector", "parsed")
	c.printf("\n%s, %s := %sParse(%s)\nif %[2]s != nil {\nreturn %[2]s\n}", parsed, c.err, c.labelsPackage(), text)
	c.declared[c.err] = types.Universe.Lookup("error").Type()
	c.skipIf("!%s.Matches(%s)", parsed, c.freshLabels())
	return ok
}

func (c *closure) addLabelTerm(term []string) {
	switch not, present, key, op, value := term[1], term[2], term[3], term[4], term[5]; {
	case not != "":
		c.skipIf("%s.Has(%q)", c.freshLabels(), present)
	case present != "":
		c.skipIf("!%s.Has(%q)", c.freshLabels(), present)
	case op == "!=":
		c.skipIf("%s[%q] == %q", c.field(c.fresh, "Labels"), key, value)
	default:
		c.skipIf("%s[%q] != %q", c.field(c.fresh, "Labels"), key, value)
	}
}

func (c *closure) stringOf(expr ast.Expr) string {
	if value := c.Info.Types[expr].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value)
	}
	return ""
}
