package e2e

import (
	"testing"

	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/blindwrite"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/brokenretry"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/cachemutation"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/defaulterfinalizer"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/finalizerorder"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/listupdate"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/lostwrite"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/maporder"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/mutatefn"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/nilmap"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/ownerref"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/patchbase"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/patchlock"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/rbac"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/requeue"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/scheme"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/stalewrite"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/statusloop"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/statussubresource"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/tombstone"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/webhookbypass"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/webhookconfig"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/webhookconflict"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/webhookdeletion"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/webhookroundtrip"
)

// TestRule has a subtest for each rule of ctrlvet. It fails for a rule that is missing here.
func TestRule(t *testing.T) {
	proof.Prove(t, proof.Rules{
		"blindwrite":         blindwrite.Cases,
		"brokenretry":        brokenretry.Cases,
		"cachemutation":      cachemutation.Cases,
		"defaulterfinalizer": defaulterfinalizer.Cases,
		"finalizerorder":     finalizerorder.Cases,
		"listupdate":         listupdate.Cases,
		"lostwrite":          lostwrite.Cases,
		"maporder":           maporder.Cases,
		"mutatefn":           mutatefn.Cases,
		"nilmap":             nilmap.Cases,
		"ownerref":           ownerref.Cases,
		"patchbase":          patchbase.Cases,
		"patchlock":          patchlock.Cases,
		"rbac":               rbac.Cases,
		"requeue":            requeue.Cases,
		"scheme":             scheme.Cases,
		"stalewrite":         stalewrite.Cases,
		"statusloop":         statusloop.Cases,
		"statussubresource":  statussubresource.Cases,
		"tombstone":          tombstone.Cases,
		"webhookbypass":      webhookbypass.Cases,
		"webhookconfig":      webhookconfig.Cases,
		"webhookconflict":    webhookconflict.Cases,
		"webhookdeletion":    webhookdeletion.Cases,
		"webhookroundtrip":   webhookroundtrip.Cases,
	})
}
