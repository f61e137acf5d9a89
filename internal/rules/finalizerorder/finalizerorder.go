// Package finalizerorder finds a finalizer that is added or removed at the wrong point.
package finalizerorder

import "github.com/ctrlvet/ctrlvet/internal/finding"

// Rule is the finalizerorder rule.
var Rule = &finding.Rule{Name: "finalizerorder", Check: func(*finding.Pass) {}} // UNBUILT
