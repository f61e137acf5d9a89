package listupdate

import (
	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/analyzers/internal/effect"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/flow"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/report"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/rules/listupdate/refetch"
)

func fix(pass *report.Pass, send flow.Send) *analysis.SuggestedFix {
	return refetch.Fix(pass.Pass, pass.ResultOf[effect.Analyzer].(*effect.Package), send)
}
