// Package maporder finds the order of a map that reaches a stored object.
package maporder

import "github.com/ctrlvet/ctrlvet/internal/finding"

// Rule is the maporder rule.
var Rule = &finding.Rule{Name: "maporder", Check: func(*finding.Pass) {}} // UNBUILT
