// Package rbac finds a call that the binary's role does not allow.
package rbac

import "github.com/ctrlvet/ctrlvet/internal/finding"

// Rule is the rbac rule.
var Rule = &finding.Rule{Name: "rbac", Check: func(*finding.Pass) {}} // UNBUILT
