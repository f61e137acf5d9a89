package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/analyzers"
)

// toySuite stands in for the rules, which cannot be made to fail on demand. It
// reports calls by the name of the function; see toyRule.
func toySuite(opts analyzers.Options) ([]*analysis.Analyzer, error) {
	_, err := analyzers.New(opts)
	return []*analysis.Analyzer{{
		Name: "toy", Doc: "Reports bad calls.\n\nMore.", FactTypes: []analysis.Fact{new(callsBad)}, Run: toyRule,
	}}, err
}

// callsBad marks a function whose doc comment says "is bad".
type callsBad struct{}

func (*callsBad) AFact() {}

func toyRule(pass *analysis.Pass) (any, error) {
	for _, file := range pass.Files {
		src, err := pass.ReadFile(pass.Fset.File(file.Pos()).Name())
		if err != nil {
			return nil, err
		}
		text := func(n ast.Node) string {
			return string(src[pass.Fset.File(n.Pos()).Offset(n.Pos()):pass.Fset.File(n.Pos()).Offset(n.End())])
		}
		var fixedUpTo token.Pos
		for node := range ast.Preorder(file) {
			if decl, ok := node.(*ast.FuncDecl); ok && strings.Contains(decl.Doc.Text(), "is bad") {
				pass.ExportObjectFact(pass.TypesInfo.Defs[decl.Name], new(callsBad))
			}
			call, ok := node.(*ast.CallExpr)
			if !ok {
				continue
			}
			callee, ok := typeutil.Callee(pass.TypesInfo, call).(*types.Func)
			if !ok {
				continue
			}
			d := analysis.Diagnostic{Pos: call.Pos(), End: call.End(), Message: callee.Name() + " is called (toy)"}
			replace := func(with string, more ...analysis.TextEdit) {
				if call.Pos() >= fixedUpTo { // like the arbiter, drop a fix that overlaps
					fixedUpTo = call.End()
					edits := append(more, analysis.TextEdit{Pos: call.Pos(), End: call.End(), NewText: []byte(with)})
					d.SuggestedFixes = []analysis.SuggestedFix{{Message: "Replace it", TextEdits: edits}}
				}
			}
			switch callee.Name() {
			case "bad", "Bad":
				replace("good( " + text(call.Args[0]) + " )")
			case "needsImport":
				replace("extra.F()", analysis.TextEdit{Pos: file.Name.End(), NewText: []byte("\n\nimport \"example.com/dep/extra\"")})
			case "illTypedFix":
				replace("nowhere()")
			case "malformedFix":
				replace("((")
			case "endlessFix":
				replace("endlessFix(" + text(call.Args[0]) + "+1)")
			case "unchecked":
				d.Category = analyzers.CategoryUnchecked
			case "crash":
				panic("boom")
			case "noFix":
			default:
				if !pass.ImportObjectFact(callee, new(callsBad)) {
					continue
				}
			}
			pass.Report(d)
		}
	}
	return nil, nil
}
