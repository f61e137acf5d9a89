// Package mutatefn proves the rule of that name.
package mutatefn

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/mutatefn/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/mutatefn/sound"
)

type ensure = func(context.Context, client.Client, *api.Widget) error

// Cases reconciles a Widget, changes its spec, and reconciles it again.
var Cases = []proof.Case{
	proof.Fault[ensure, history[config]]{
		Name: "empty callback", Reported: "EmptyCallback", Says: "only the creation",
		Faulty: faulty.EmptyCallback, Scenario: followConfig,
		Harm: history[config]{Created: config{Image: "app:1"}, Changed: config{Image: "app:1", Team: "blue"}},
		Cure: history[config]{Created: config{Image: "app:1"}, Changed: config{Image: "app:2", Team: "blue"}},
	},
	proof.Fault[ensure, history[config]]{
		Name: "nil callback to CreateOrPatch", Reported: "NilCallback", Says: "only the creation",
		Faulty: faulty.NilCallback, Scenario: followConfig,
		Harm: history[config]{Created: config{Image: "app:1"}, Changed: config{Image: "app:1", Team: "blue"}},
		Cure: history[config]{Created: config{Image: "app:1"}, Changed: config{Image: "app:2", Team: "blue"}},
	},
	proof.Fault[ensure, history[config]]{
		Name: "labels and an owner", Reported: "OwnerOnly", Says: "only the creation",
		Faulty: faulty.OwnerOnly, Scenario: followConfig,
		Harm: history[config]{
			Created: config{Image: "app:1", Node: "node-1", Owned: true},
			Changed: config{Image: "app:1", Node: "node-1", Owned: true, Team: "blue"},
		},
		Cure: history[config]{
			Created: config{Image: "app:1", Node: "node-1", Owned: true},
			Changed: config{Image: "app:2", Node: "node-2", Owned: true, Team: "blue"},
		},
	},
	proof.Fault[ensure, history[string]]{
		Name: "spec from a constructor", Reported: "Constructor", Says: "only the creation",
		Faulty: faulty.Constructor, Remedy: sound.Service, Scenario: followSelector,
		Harm: history[string]{Created: "node-1", Changed: "node-1"},
		Cure: history[string]{Created: "node-1", Changed: "node-2"},
	},
	proof.Fault[ensure, history[config]]{
		Name: "pointer rebound", Reported: "Rebinds", Says: "only points a variable",
		Faulty: faulty.Rebinds, Remedy: sound.Config, Scenario: followConfig,
		Harm: history[config]{Changed: config{Team: "blue"}},
		Cure: history[config]{Created: config{Image: "app:1"}, Changed: config{Image: "app:2", Team: "blue"}},
	},
	proof.Fault[ensure, history[bool]]{
		Name: "what can change in a Job", Reported: "Job", Says: "Spec.Suspend",
		Faulty: faulty.Job, Remedy: sound.Job, Scenario: followSuspension, Harm: history[bool]{}, Cure: history[bool]{Changed: true},
	},
}
