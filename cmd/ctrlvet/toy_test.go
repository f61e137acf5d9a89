package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/analyzers"
	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// toySuite stands in for the rules, which cannot be made to fail on demand. It
// reports calls by the name of the function; see toyRule.
func toySuite(finding.Project) []*analysis.Analyzer {
	return []*analysis.Analyzer{{
		Name: "toy", Doc: "Reports bad calls.\n\nMore.", FactTypes: []analysis.Fact{new(callsBad)}, Run: toyRule,
		ResultType: reflect.TypeFor[[]finding.Report](),
	}}
}

// callsBad marks a function whose doc comment says "is bad".
type callsBad struct{}

func (*callsBad) AFact() {}

func toyRule(pass *analysis.Pass) (any, error) {
	var reports []finding.Report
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
			d := finding.Report{Diagnostic: analysis.Diagnostic{Pos: call.Pos(), End: call.End(), Message: callee.Name() + " is called (toy)"}}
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
			case "risky":
				replace("good(0)")
				d.SuggestedFixes[0].Message += ". It needs the verb get."
			case "Traced":
				d.Level, d.NoFix = finding.Warning, "it is traced"
				step := func(pos token.Pos, note string) {
					d.Trace = append(d.Trace, finding.Step{Pos: finding.PosOf(pass.Fset, pos), Note: note})
				}
				for _, arg := range call.Args {
					step(pass.TypesInfo.Uses[arg.(*ast.Ident)].Pos(), text(arg)+" is declared here")
				}
				step(call.Lparen, "the call is here")
				step(callee.Pos(), "it arrives here")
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
			pass.Report(d.Diagnostic)
			reports = append(reports, d)
		}
	}
	return reports, nil
}
