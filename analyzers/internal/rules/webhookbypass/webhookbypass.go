// Package webhookbypass finds admission handlers that skip their checks when
// the two resource versions differ as text, which any client can arrange.
package webhookbypass

import (
	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/analyzers/internal/admission"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/edit"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/report"
)

// Rule is the rule webhookbypass.
var Rule = &report.Rule{
	Name:     "webhookbypass",
	Requires: admission.Requires,
	Check:    func(pass *report.Pass) { admission.Each(pass, func(h *admission.Handler) { check(pass, h) }) },
}

func check(pass *report.Pass, h *admission.Handler) {
	for _, test := range h.VersionTests {
		if !test.Bypasses {
			continue
		}
		finding := report.Finding{
			At: test.At, Defect: h.Defect(),
			Message: h.Name() + ` skips its checks when the resourceVersions differ as text, so an update that sends "0" before the current version stores a forbidden change; `,
		}
		if h.Mutating {
			finding.Message += "deny with 409 Conflict instead"
			finding.Fix = h.Guard(pass.Pass)
		} else {
			finding.Message += "delete the test, as the server answers a stale update before it calls a validating webhook"
			finding.Fix = deletion(pass, test)
		}
		pass.Add(finding)
		return
	}
}

// deletion removes `if versions differ { allow }`, unless that leaves a variable unused.
func deletion(pass *report.Pass, test admission.VersionTest) *analysis.SuggestedFix {
	e := edit.New(pass.Pass, test.At.Pos())
	if e == nil {
		return nil
	}
	stmt := test.Statement(e)
	if stmt == nil || e.Orphans(stmt) {
		return nil
	}
	e.DeleteKeepingComments(stmt)
	return e.Fix("Check every update")
}
