// Package blindwrite finds a write that goes round the server's check of the version.
package blindwrite

import "github.com/ctrlvet/ctrlvet/internal/finding"

// Rule is the blindwrite rule.
var Rule = &finding.Rule{Name: "blindwrite", Check: func(*finding.Pass) {}} // UNBUILT
