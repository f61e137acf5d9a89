// Package ownerref finds an owner reference that does not work, or that no watch follows.
package ownerref

import "github.com/ctrlvet/ctrlvet/internal/finding"

// Rule is the ownerref rule.
var Rule = &finding.Rule{Name: "ownerref", Check: func(*finding.Pass) {}} // UNBUILT
