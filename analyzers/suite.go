package analyzers

import "github.com/ctrlvet/ctrlvet/analyzers/internal/report"

// suite lists the rules. Where two find the same defect, the earlier one reports it.
var suite = []*report.Rule{
	{Name: "listupdate", Check: func(*report.Pass) {}},
}
