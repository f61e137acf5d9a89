// Package tombstone finds a delete handler that does not expect a tombstone.
package tombstone

import "github.com/ctrlvet/ctrlvet/internal/finding"

// Rule is the tombstone rule.
var Rule = &finding.Rule{Name: "tombstone", Check: func(*finding.Pass) {}} // UNBUILT
