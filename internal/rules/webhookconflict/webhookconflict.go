// Package webhookconflict finds mutating admission handlers that can deny a
// stale update with a status other than 409, which ends its client's retries.
package webhookconflict

import (
	"fmt"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/admission"
)

// Rule is the rule webhookconflict.
var Rule = &finding.Rule{
	Name:     "webhookconflict",
	Requires: admission.Requires,
	Check:    func(pass *finding.Pass) { admission.Each(pass, func(h *admission.Handler) { check(pass, h) }) },
}

const (
	compares = "can deny an update by comparing it with the old object before the server checks its version"
	remedy   = "deny with 409 Conflict when the resourceVersions differ, before any check"
)

func check(pass *finding.Pass, h *admission.Handler) {
	// The server compares the versions itself before it calls a validating webhook.
	if !h.Mutating {
		return
	}
	add := func(level finding.Level, at admission.Check, harm string) {
		pass.Add(finding.Finding{
			At: at.Return, Defect: h.Defect(), Level: level, Fix: h.Guard(pass.Pass),
			Message: fmt.Sprintf("%s %s, so a client with a stale copy does not get 409 and stops retrying; %s", h.Name(), harm, remedy),
		})
	}
	onContent := h.Unguarded(func(c admission.Check) bool { return c.OnContent })
	if c, ok := first(h, func(c admission.Check) bool { return c.OnVersions }); ok {
		add(finding.Error, c, "denies an update with an old resourceVersion, but not as a conflict")
	} else if c, ok := comparison(h, meetsStaleCopies); ok {
		add(finding.Error, c, compares)
	} else if len(h.VersionTests) > 0 && len(onContent) > 0 && onContent[0].Return.Pos() < h.VersionTests[0].At.Pos() {
		line := pass.Fset.Position(h.VersionTests[0].At.Pos()).Line
		add(finding.Error, onContent[0], fmt.Sprintf("can deny an update before it compares the versions at line %d", line))
	} else if c, ok := comparison(h, anyCheck); ok {
		add(finding.Strict, c, compares)
	} else if c, ok := first(h, anyCheck); ok && len(h.Callers) == 0 && !minds(h) {
		add(finding.Strict, c, "can deny an update before the server checks its version")
	}
}

func first(h *admission.Handler, match func(admission.Check) bool) (admission.Check, bool) {
	if checks := h.Unguarded(match); len(checks) > 0 {
		return checks[0], true
	}
	return admission.Check{}, false
}

func anyCheck(admission.Check) bool { return true }

// meetsStaleCopies reports whether a copy that is merely stale is likely to fail a comparison. Labels and annotations that
// a webhook guards are mostly stamped at creation. A check of the user mostly exempts the controller, which has the stale copies.
func meetsStaleCopies(c admission.Check) bool { return !c.OnLabels && !c.OnUser }

// comparison returns the matching denial that most plainly depends on both objects.
func comparison(h *admission.Handler, match func(admission.Check) bool) (admission.Check, bool) {
	if c, ok := first(h, func(c admission.Check) bool { return c.Direct && match(c) }); ok {
		return c, true
	}
	return first(h, func(c admission.Check) bool { return c.OnBoth && match(c) })
}

// minds reports whether h, or a handler that it calls, compares the versions or the objects.
func minds(h *admission.Handler) bool {
	all := []*admission.Handler{h}
	for i := 0; i < len(all); i++ {
		if _, found := comparison(all[i], anyCheck); found || len(all[i].VersionTests) > 0 {
			return true
		}
		for _, callee := range all[i].Callees {
			if !slices.Contains(all, callee) {
				all = append(all, callee)
			}
		}
	}
	return false
}
