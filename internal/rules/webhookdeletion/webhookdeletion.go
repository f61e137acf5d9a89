// Package webhookdeletion finds update validation that keeps a finalizer from coming off.
package webhookdeletion

import "github.com/ctrlvet/ctrlvet/internal/finding"

// Rule is the webhookdeletion rule.
var Rule = &finding.Rule{Name: "webhookdeletion", Check: func(*finding.Pass) {}} // UNBUILT
