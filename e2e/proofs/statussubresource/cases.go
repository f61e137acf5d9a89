// Package statussubresource proves the rule of that name.
package statussubresource

import "github.com/ctrlvet/ctrlvet/e2e/internal/proof"

// Cases lists the proofs.
var Cases []proof.Case // UNBUILT
