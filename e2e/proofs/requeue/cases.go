// Package requeue proves the rule of that name.
package requeue

import (
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/requeue/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/requeue/sound"
)

// Cases run a reconciler in a manager, and see whether it is run again and again with no event.
var Cases = []proof.Case{
	proof.Fault[cluster.Controller, bool]{
		Name: "bare number", Reported: "BareNumber.Reconcile", Says: "no unit",
		Faulty:   func(c client.Client) reconcile.Reconciler { return faulty.BareNumber{Client: c} },
		Remedy:   func(c client.Client) reconcile.Reconciler { return sound.WithUnit{Client: c} },
		Scenario: keepsRunning, Harm: true, Cure: false,
	},
	proof.Fault[cluster.Controller, bool]{
		Name: "negative delay", Reported: "Negative.Reconcile", Says: "negative",
		Faulty:   func(c client.Client) reconcile.Reconciler { return faulty.Negative{Client: c} },
		Remedy:   func(c client.Client) reconcile.Reconciler { return sound.Polling{Client: c} },
		Scenario: keepsRunning, Harm: false, Cure: true,
	},
	proof.Fault[cluster.Controller, bool]{
		Name: "terminal error", Reported: "Terminal.Reconcile", Says: "not requeued at all",
		Faulty:   func(c client.Client) reconcile.Reconciler { return faulty.Terminal{Client: c} },
		Remedy:   func(c client.Client) reconcile.Reconciler { return sound.Polling{Client: c} },
		Scenario: keepsRunning, Harm: false, Cure: true,
	},
	proof.Fault[cluster.Controller, bool]{
		Name: "dropped result", Reported: "Dropped.Reconcile", Says: "never happens",
		Faulty:   func(c client.Client) reconcile.Reconciler { return faulty.Dropped{Client: c} },
		Remedy:   func(c client.Client) reconcile.Reconciler { return sound.Polling{Client: c} },
		Scenario: keepsRunning, Harm: false, Cure: true,
	},
	proof.Fault[cluster.Controller, bool]{
		Name: "deleted object", Reported: "NotFound.Reconcile", Says: "each deleted object",
		Faulty:   func(c client.Client) reconcile.Reconciler { return faulty.NotFound{Client: c} },
		Scenario: keepsRunningAfterDeletion, Harm: true, Cure: false,
	},
}

const manyPasses = 20

func keepsRunning(s *cluster.Sandbox, code cluster.Controller) bool {
	w := cluster.CreateWidget(s)
	return !cluster.ManageReconciler(s, code).Rests(w, manyPasses)
}

func keepsRunningAfterDeletion(s *cluster.Sandbox, code cluster.Controller) bool {
	w, manager := cluster.CreateWidget(s), cluster.ManageReconciler(s, code)
	if !manager.Rests(w, manyPasses) {
		s.Fatal("the controller does not rest while the Widget exists")
	}
	cluster.Delete(s, w)
	return !manager.Rests(w, manyPasses)
}
