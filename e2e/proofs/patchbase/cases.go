// Package patchbase proves the rule of that name.
package patchbase

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/patchbase/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/patchbase/sound"
)

type (
	upgrade[T client.Object] = func(context.Context, client.Client, T) error
	fault                    = proof.Fault[upgrade[*api.Widget], outcome]
)

var (
	nothingStored = outcome{Answers: []int{200}, Image: "app:1"}
	upgraded      = outcome{Answers: []int{200}, Image: "app:2"}
)

// Cases needs no other writer: the patch succeeds and stores nothing.
var Cases = []proof.Case{
	fault{
		Name: "same pointer", Reported: "SamePointer", Says: "always empty",
		Faulty: faulty.SamePointer, Scenario: upgradeWidget, Harm: nothingStored, Cure: upgraded,
	},
	fault{
		Name: "alias with options", Reported: "Alias", Says: "always empty",
		Faulty: faulty.Alias, Scenario: upgradeWidget, Harm: nothingStored, Cure: upgraded,
	},
	fault{
		Name: "base made in the call", Reported: "Inline", Says: "always empty",
		Faulty: faulty.Inline, Scenario: upgradeWidget, Harm: nothingStored, Cure: upgraded,
	},
	fault{
		Name: "copied after the change", Reported: "CopiedLate", Says: "always empty",
		Faulty: faulty.CopiedLate, Scenario: upgradeWidget, Harm: nothingStored, Cure: upgraded,
	},
	proof.Fault[upgrade[*corev1.Pod], outcome]{
		Name: "strategic patch", Reported: "Strategic", Says: "always empty",
		Faulty: faulty.Strategic, Scenario: upgradePod, Harm: nothingStored, Cure: upgraded,
	},
	fault{
		Name: "base made in a helper", Reported: "save", Says: "always empty",
		Faulty: faulty.ThroughHelper, Remedy: sound.ThroughHelper, Scenario: upgradeWidget, Harm: nothingStored, Cure: upgraded,
	},
	proof.Quiet[upgrade[*api.Widget], outcome]{Name: "changed copy", Code: sound.ChangedCopy, Scenario: upgradeWidget, Want: upgraded},
}
