package listupdate

import (
	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/analyzers/internal/flow"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/report"
)

func fix(*report.Pass, flow.Send) *analysis.SuggestedFix { return nil }
