// Package statusloop finds a status that differs on every pass and so wakes its own reconciler.
package statusloop

import "github.com/ctrlvet/ctrlvet/internal/finding"

// Rule is the statusloop rule.
var Rule = &finding.Rule{Name: "statusloop", Check: func(*finding.Pass) {}} // UNBUILT
