// Package webhookbypass finds admission handlers that skip their checks: when the two resource
// versions differ as text, which any client can arrange, or by checking the old object in place of the new.
package webhookbypass

import (
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/admission"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
	"github.com/ctrlvet/ctrlvet/internal/rules/internal/staleguard"
)

// Rule is the rule webhookbypass.
var Rule = &finding.Rule{
	Name:     "webhookbypass",
	Requires: admission.Requires,
	Check:    func(pass *finding.Pass) { admission.Each(pass, func(h *admission.Handler) { check(pass, h) }) },
}

func check(pass *finding.Pass, h *admission.Handler) {
	for _, test := range h.VersionTests {
		if !test.Bypasses {
			continue
		}
		found := finding.Finding{
			At: test.At, Defect: h.Defect(), Level: finding.Error, Trace: h.TraceOfBypass(test),
			Message: h.Name() + ` skips its checks when the resourceVersions differ as text, so an update that sends "0" before the current version stores a forbidden change; `,
		}
		if h.Mutating {
			found.Message += "deny with 409 Conflict instead"
			found.Fix = staleguard.Fix(h)
		} else {
			found.Message += "delete the test, as the server answers a stale update before it calls a validating webhook"
			found.Fix = deletion(h, test)
		}
		pass.Add(found)
		return
	}
	// With no rule for a created object, a check of the old one alone is a lock.
	if c, ok := h.OldOnlyCheck(); ok && h.TestOfCreated() != nil {
		pass.Add(finding.Finding{
			At: c.At, Defect: h.Defect(), Level: finding.Error, Trace: h.TraceOfOldCheck(c, h.TestOfCreated()),
			Message: h.Name() + " checks the old object and never the new one, so an update can store what a create is denied for; check the new object",
			Fix:     rewrite.None("only the author knows which of the checks are meant for the new object"),
		})
	}
}

// deletion removes `if versions differ { allow }`.
func deletion(h *admission.Handler, test admission.VersionTest) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		return "Check every update", staleguard.DeleteBypass(w, h, test)
	}
}
