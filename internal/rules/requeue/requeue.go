// Package requeue finds a requeue that never happens, or never ends.
package requeue

import "github.com/ctrlvet/ctrlvet/internal/finding"

// Rule is the requeue rule.
var Rule = &finding.Rule{Name: "requeue", Check: func(*finding.Pass) {}} // UNBUILT
