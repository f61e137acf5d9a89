// Package blindwrite proves the rule of that name.
package blindwrite

import (
	"context"

	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/blindwrite/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/blindwrite/sound"
)

type (
	upgrade = func(context.Context, client.Client, client.ObjectKey) error
	ensure  = func(context.Context, client.Client, *policyv1.PodDisruptionBudget) error
	fault   = proof.Fault[upgrade, outcome]
)

var bothKept = outcome{Answers: []int{409, 200}, Image: "app:2", Node: "theirs"}

// Cases has another writer change a second field, just before the first write.
var Cases = []proof.Case{
	fault{
		Name: "version of a newer read", Reported: "NewerVersion", Says: "undoes all that others have written",
		Faulty: faulty.NewerVersion, Remedy: sound.Widget, Scenario: raceOnWidget,
		Harm: outcome{Answers: []int{409, 200}, Image: "app:2", Node: "node-1"}, Cure: bothKept,
	},
	fault{
		Name: "version cleared", Reported: "ClearedVersion", Says: "undoes all that others have written",
		Faulty: faulty.ClearedVersion, Remedy: sound.Config, Scenario: raceOnConfig,
		Harm: outcome{Answers: []int{200}, Image: "app:2"}, Cure: bothKept,
	},
	fault{
		Name: "custom resource with no version", Reported: "NoVersion", Says: "with 422",
		Faulty: faulty.NoVersion, Remedy: sound.Widget, Scenario: raceOnWidget,
		Harm: outcome{Answers: []int{422}, Image: "app:1", Node: "theirs"}, Cure: bothKept,
	},
	proof.Fault[ensure, []int]{
		Name: "desired budget with no version", Reported: "Budget", Says: "with 422",
		Faulty: faulty.Budget, Remedy: sound.Budget, Scenario: ensureTwice, Harm: []int{201, 422}, Cure: []int{201, 200},
	},
	fault{
		Name: "whole spec in a patch", Reported: "WholeSpec", Says: "that is undone",
		Faulty: faulty.WholeSpec, Remedy: sound.OneField, Scenario: raceOnWidget,
		Harm: outcome{Answers: []int{200}, Image: "app:2", Node: "node-1"}, Cure: outcome{Answers: []int{200}, Image: "app:2", Node: "theirs"},
	},
	proof.Quiet[upgrade, outcome]{
		Name: "kind that demands no version", Code: sound.Desired, Scenario: raceOnConfig, Want: outcome{Answers: []int{200}, Image: "app:2"},
	},
}
