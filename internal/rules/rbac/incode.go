package rbac

import (
	"go/ast"
	"go/constant"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
)

// codeSurvey notes the rules of roles that the code builds, as an operator does for the programs that it deploys.
var codeSurvey = &analysis.Analyzer{
	Name: "ctrlvetrbacrules", Doc: "note the rules of roles that are built in code", ResultType: reflect.TypeFor[[]manifest.Rule](),
	Run: func(pass *analysis.Pass) (any, error) {
		var rules []manifest.Rule
		for expr, typed := range pass.TypesInfo.Types {
			if literal, ok := expr.(*ast.CompositeLit); ok && kube.RBACRule(typed.Type) {
				at := pass.Fset.Position(literal.Pos())
				if !strings.HasSuffix(at.Filename, "_test.go") {
					rules = append(rules, manifest.Rule{
						Position: manifest.Position{File: at.Filename, Line: at.Line, Column: at.Column},
						Groups:   listed(pass, literal, "APIGroups"), Resources: listed(pass, literal, "Resources"), Verbs: listed(pass, literal, "Verbs"),
					})
				}
			}
		}
		slices.SortFunc(rules, func(a, b manifest.Rule) int { return strings.Compare(a.String(), b.String()) })
		return rules, nil
	},
}

// listed returns the strings in a field of a literal. What is not constant may be anything.
func listed(pass *analysis.Pass, literal *ast.CompositeLit, field string) (items []string) {
	for _, element := range literal.Elts {
		pair, ok := element.(*ast.KeyValueExpr)
		if !ok || pair.Key.(*ast.Ident).Name != field {
			continue
		}
		list, ok := pair.Value.(*ast.CompositeLit)
		if !ok {
			return []string{"*"}
		}
		for _, item := range list.Elts {
			value := pass.TypesInfo.Types[item].Value
			if value == nil {
				return []string{"*"}
			}
			items = append(items, constant.StringVal(value))
		}
	}
	return items
}
