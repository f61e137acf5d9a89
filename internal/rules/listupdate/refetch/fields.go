package refetch

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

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
