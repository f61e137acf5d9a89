// Package statussubresource finds a status write on a kind that has no status subresource.
package statussubresource

import "github.com/ctrlvet/ctrlvet/internal/finding"

// Rule is the statussubresource rule.
var Rule = &finding.Rule{Name: "statussubresource", Check: func(*finding.Pass) {}} // UNBUILT
