// Package webhookconfig finds a webhook whose configuration does not match its code.
package webhookconfig

import "github.com/ctrlvet/ctrlvet/internal/finding"

// Rule is the webhookconfig rule.
var Rule = &finding.Rule{Name: "webhookconfig", Check: func(*finding.Pass) {}} // UNBUILT
