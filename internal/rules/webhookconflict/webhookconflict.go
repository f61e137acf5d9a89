// Package webhookconflict finds mutating admission handlers that can deny a
// stale update with a status other than 409, which ends its client's retries.
package webhookconflict

import (
	"fmt"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/admission"
	"github.com/ctrlvet/ctrlvet/internal/rules/internal/staleguard"
)

// Rule is the rule webhookconflict.
var Rule = &finding.Rule{
	Name:     "webhookconflict",
	Requires: admission.Requires,
	Check:    func(pass *finding.Pass) { admission.Each(pass, func(h *admission.Handler) { check(pass, h) }) },
}

const remedy = "deny with 409 Conflict when the resourceVersions differ, before any check"

// check reports the gravest denial of a handler.
func check(pass *finding.Pass, h *admission.Handler) {
	// The server compares the versions itself before it calls a validating webhook.
	if !h.Mutating {
		return
	}
	for _, row := range levels {
		checks := h.Unguarded(func(c admission.Check) bool { return row.matches(h, c) })
		if len(checks) == 0 {
			continue
		}
		// Best is a denial that follows straight from its comparison.
		at := checks[max(0, slices.IndexFunc(checks, func(c admission.Check) bool { return c.Direct }))]
		answer := "does not get 409"
		if at.HasConflictCode {
			answer = "gets 409 with a reason other than Conflict"
		}
		pass.Add(finding.Finding{
			At: at.At, Defect: h.Defect(), Level: row.level, Trace: h.TraceOfCheck(at), Fix: staleguard.Fix(h),
			Message: fmt.Sprintf("%s %s %s and stops retrying; %s", h.Name(), row.harm, answer, remedy),
		})
		return
	}
}
