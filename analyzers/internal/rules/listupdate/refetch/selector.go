package refetch

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/ctrlvet/ctrlvet/analyzers/internal/edit"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/kube"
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

func (c *closure) addFieldSelector(selector ast.Expr) bool {
	switch call, fn, recv := c.callee(selector); {
	case kube.SelectsEverything(fn):
		return true
	case kube.SelectsOneField(fn):
		return c.addFieldValue(c.stringOf(call.Args[0]), call.Args[1])
	case kube.SelectsFromSet(fn) && recv != nil:
		return c.addOption(recv)
	case kube.SelectsFromSet(fn):
		return c.addOption(call.Args[0])
	}
	return false
}

func (c *closure) addFieldValues(set *ast.CompositeLit) bool {
	return all(set.Elts, func(element ast.Expr) bool {
		pair := element.(*ast.KeyValueExpr)
		return c.addFieldValue(c.stringOf(pair.Key), pair.Value)
	})
}

var fieldTerm = regexp.MustCompile(`^([\w.]+)(==?|!=)([\w./-]*|%s|%v)$`)

// addFieldText tests a field selector that is a constant, or one term with a variable for its value.
func (c *closure) addFieldText(selector ast.Expr) bool {
	selector = c.valueOf(selector)
	call, fn, recv := c.callee(selector)
	var format string
	var value ast.Expr
	switch sum, isSum := selector.(*ast.BinaryExpr); {
	case c.Info.Types[selector].Value != nil:
		return c.stringOf(selector) == "" || all(strings.Split(c.stringOf(selector), ","), func(text string) bool {
			term := fieldTerm.FindStringSubmatch(text)
			return term != nil && c.addFieldTest(term[1], term[2] == "!=", strconv.Quote(term[3]), true)
		})
	case recv != nil && fn.Name() == "String":
		return c.addOption(recv)
	case isSum && sum.Op == token.ADD:
		format, value = c.stringOf(sum.X)+"%s", sum.Y
	case kube.Name(fn) == "fmt.Sprintf" && len(call.Args) == 2:
		format, value = c.stringOf(call.Args[0]), call.Args[1]
	}
	term := fieldTerm.FindStringSubmatch(format)
	return term != nil && term[2] != "!=" && strings.HasPrefix(term[3], "%") && c.addFieldValue(term[1], value)
}

func (c *closure) addFieldValue(path string, value ast.Expr) bool {
	text, ok := c.again(value)
	t := c.Info.TypeOf(value)
	return isIdentityPath(path) || ok && types.AssignableTo(t, types.Typ[types.String]) && c.addFieldTest(path, false, text, false)
}

func isIdentityPath(path string) bool { return path == "metadata.name" || path == "metadata.namespace" }

// addFieldTest compares the field with a JSON path to a value.
func (c *closure) addFieldTest(path string, differs bool, value string, untyped bool) bool {
	// To a cached client a field is the name of an index, whose function could be any.
	mayBeIndex := c.list.call.API.Style == kube.Runtime && (path != "spec.nodeName" || !kube.IsCore(c.item.object, "Pod"))
	if isIdentityPath(path) || mayBeIndex {
		return isIdentityPath(path)
	}
	field, t := c.fresh.text, c.item.object
	for name := range strings.SplitSeq(path, ".") {
		next := jsonField(t, name)
		if next == nil {
			return false
		}
		field, t = field+"."+next.Name(), next.Type()
	}
	if !untyped && kube.Named(t) != nil {
		field = "string(" + field + ")"
	}
	if differs {
		c.skipIf("%s == %s", field, value)
	} else {
		c.skipIf("%s != %s", field, value)
	}
	return isString(t.Underlying())
}

func isString(t types.Type) bool { return types.Identical(t, types.Typ[types.String]) }

func jsonField(t types.Type, name string) *types.Var {
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for i := range fields.NumFields() {
			if tag, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ","); tag == name {
				return fields.Field(i)
			}
		}
	}
	return nil
}
