// Package webhookroundtrip finds a webhook patch that removes the fields that its Go types lack.
package webhookroundtrip

import "github.com/ctrlvet/ctrlvet/internal/finding"

// Rule is the webhookroundtrip rule.
var Rule = &finding.Rule{Name: "webhookroundtrip", Check: func(*finding.Pass) {}} // UNBUILT
