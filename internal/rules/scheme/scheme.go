// Package scheme finds a kind that is used with a scheme that lacks it.
package scheme

import "github.com/ctrlvet/ctrlvet/internal/finding"

// Rule is the scheme rule.
var Rule = &finding.Rule{Name: "scheme", Check: func(*finding.Pass) {}} // UNBUILT
