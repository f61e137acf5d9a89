package listupdate

import (
	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/rules/listupdate/refetch"
)

func fix(pass *finding.Pass, send flow.Send) *analysis.SuggestedFix {
	return refetch.Fix(pass.Pass, pass.ResultOf[effect.Analyzer].(*effect.Package), send)
}
