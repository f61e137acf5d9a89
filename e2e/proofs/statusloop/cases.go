// Package statusloop proves the rule of that name.
package statusloop

import (
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/statusloop/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/statusloop/sound"
)

type setUp = func(ctrl.Manager, client.Client) error

// Cases run a controller in a manager, and see whether it comes to rest.
var Cases = []proof.Case{
	proof.Fault[setUp, bool]{
		Name: "time in a message", Reported: "Instant.Reconcile", Says: "never rests",
		Faulty: faulty.ManageInstant, Remedy: sound.ManageFiltered, Scenario: wakesItself, Harm: true, Cure: false,
	},
	proof.Fault[setUp, bool]{
		Name: "counter", Reported: "Tally.Reconcile", Says: "never rests",
		Faulty: faulty.ManageTally, Remedy: sound.ManageFiltered, Scenario: wakesItself, Harm: true, Cure: false,
	},
	proof.Fault[setUp, bool]{
		Name: "seconds in a slow pass", Reported: "Slow.Reconcile", Says: "a second or more",
		Faulty: faulty.ManageSlow, Remedy: sound.ManageFiltered, Scenario: wakesItself, Harm: true, Cure: false,
	},
	proof.Fault[setUp, bool]{
		Name: "two values in turn", Reported: "Alternating.Reconcile", Says: "never rests",
		Faulty: faulty.ManageAlternating, Remedy: sound.ManageSteady, Scenario: wakesItself, Harm: true, Cure: false,
	},
}

func wakesItself(s *cluster.Sandbox, code setUp) bool {
	const manyPasses = 6
	w := cluster.CreateWidget(s)
	return !cluster.Manage(s, code).Rests(w, manyPasses)
}
