// Package nilmap finds a store into a map of an object that may be nil.
package nilmap

import "github.com/ctrlvet/ctrlvet/internal/finding"

// Rule is the nilmap rule.
var Rule = &finding.Rule{Name: "nilmap", Check: func(*finding.Pass) {}} // UNBUILT
