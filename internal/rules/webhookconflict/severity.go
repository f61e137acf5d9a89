package webhookconflict

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/admission"
)

const compares = "can deny an update by comparing it with the old object before the server checks its version, so "

// levels grades the denials that a stale update can reach. The first row that matches any of a handler's gives its finding.
var levels = []struct {
	level   finding.Level
	matches func(*admission.Handler, admission.Check) bool
	harm    string
}{
	{finding.Error, onVersions, "denies an update with an old resourceVersion, but not as a conflict, so a client with a stale copy"},
	{finding.Error, onBothObjects, compares + "a client with a stale copy"},
	{finding.Warning, onBothAndUser, compares + "if the check applies to a user with a stale copy, that client"},
	{finding.Warning, onLabelsOfBoth, compares + "if another writer changes these labels or annotations, a client with a stale copy"},
	{finding.Warning, onNewObject, "can deny an update for what it holds before the server checks its version, so if a stale copy fails this check, its client"},
}

func onVersions(_ *admission.Handler, c admission.Check) bool { return c.OnVersions }

func onBothObjects(_ *admission.Handler, c admission.Check) bool {
	return c.OnBoth && !c.OnLabels && !c.OnUser
}

// A check of the user mostly exempts the controller, which is the client that has stale copies.
func onBothAndUser(_ *admission.Handler, c admission.Check) bool { return c.OnBoth && !c.OnLabels }

// The labels and annotations that a webhook guards are mostly stamped at creation, so a stale copy has the same ones.
func onLabelsOfBoth(_ *admission.Handler, c admission.Check) bool { return c.OnBoth }

// A handler that treats updates like creates only validates its input, which any retry would send again.
func onNewObject(h *admission.Handler, c admission.Check) bool {
	return c.OnNew && (h.ReadsOld || !c.Requests.Has(admission.Create)) && !isReportedElsewhere(h)
}

// isReportedElsewhere reports whether a handler that works with h compares the objects before it has compared the versions.
func isReportedElsewhere(h *admission.Handler) bool {
	all := []*admission.Handler{h}
	for i := 0; i < len(all); i++ {
		if all[i].Mutating && len(all[i].Unguarded(func(c admission.Check) bool { return c.OnBoth })) > 0 {
			return true
		}
		next := all[i].Callees
		if i == 0 {
			next = slices.Concat(next, h.Callers)
		} else if slices.Contains(h.Callers, all[i]) {
			continue // its other callees may be other webhooks
		}
		for _, other := range next {
			if !slices.Contains(all, other) {
				all = append(all, other)
			}
		}
	}
	return false
}
