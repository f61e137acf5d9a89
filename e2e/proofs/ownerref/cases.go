// Package ownerref proves the rule of that name.
package ownerref

import "github.com/ctrlvet/ctrlvet/e2e/internal/proof"

// Cases lists the proofs.
var Cases []proof.Case // UNBUILT
