package e2e

import (
	"testing"

	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/brokenretry"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/cachemutation"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/defaulterfinalizer"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/listupdate"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/lostwrite"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/mutatefn"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/patchbase"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/patchlock"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/stalewrite"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/webhookbypass"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/webhookconflict"
)

// TestRule has a subtest for each rule of ctrlvet. It fails for a rule that is missing here.
func TestRule(t *testing.T) {
	proof.Prove(t, proof.Rules{
		"brokenretry":        brokenretry.Cases,
		"cachemutation":      cachemutation.Cases,
		"defaulterfinalizer": defaulterfinalizer.Cases,
		"listupdate":         listupdate.Cases,
		"lostwrite":          lostwrite.Cases,
		"mutatefn":           mutatefn.Cases,
		"patchbase":          patchbase.Cases,
		"patchlock":          patchlock.Cases,
		"stalewrite":         stalewrite.Cases,
		"webhookbypass":      webhookbypass.Cases,
		"webhookconflict":    webhookconflict.Cases,
	})
}
