// Package finalizerorder proves the rule of that name.
package finalizerorder

import "github.com/ctrlvet/ctrlvet/e2e/internal/proof"

// Cases lists the proofs.
var Cases []proof.Case // UNBUILT
