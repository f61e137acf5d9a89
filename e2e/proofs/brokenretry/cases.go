// Package brokenretry proves the rule of that name.
package brokenretry

import (
	"context"

	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/brokenretry/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/brokenretry/sound"
)

type (
	upgrade      = func(context.Context, client.Client, *api.Widget) error
	typedUpgrade = func(ctx context.Context, clientset kubernetes.Interface, namespace, name string) error
	claimer      = func(ctx context.Context, c client.Client, key client.ObjectKey, node string) error
	fault        = proof.Fault[upgrade, outcome]
)

var (
	exhausted = outcome{Answers: []int{409, 409, 409, 409, 409}, Failed: true, Image: "app:1", TouchKept: true}
	givesUp   = outcome{Answers: []int{409}, Failed: true, Image: "app:1", TouchKept: true}
	succeeds  = outcome{Answers: []int{409, 200}, Image: "app:2", TouchKept: true}
)

// Cases has another writer touch the object once, just before the first write.
var Cases = []proof.Case{
	fault{
		Name: "no read", Reported: "NoRead", Says: "sends the same old version",
		Faulty: faulty.NoRead, Scenario: oneConflict, Harm: exhausted, Cure: succeeds,
	},
	proof.Fault[typedUpgrade, outcome]{
		Name: "no read with a typed clientset", Reported: "NoReadTyped", Says: "sends the same old version",
		Faulty: faulty.NoReadTyped, Scenario: oneConflictOnPod, Harm: exhausted, Cure: succeeds,
	},
	fault{
		Name: "no read and the change outside", Reported: "NoReadChangeOutside", Says: "sends the same old version",
		Faulty: faulty.NoReadChangeOutside, Remedy: sound.ReadChangeWrite, Scenario: oneConflict, Harm: exhausted, Cure: succeeds,
	},
	fault{
		Name: "no read and the change just before", Reported: "NoReadChangeBefore", Says: "sends the same old version",
		Faulty: faulty.NoReadChangeBefore, Scenario: oneConflict, Harm: exhausted, Cure: succeeds,
	},
	fault{
		Name: "old object written", Reported: "WritesOld", Says: "writes the old widget",
		Faulty: faulty.WritesOld, Scenario: oneConflict, Harm: exhausted, Cure: succeeds,
	},
	fault{
		Name: "change wiped by the read", Reported: "Wiped", Says: "is wiped by the read",
		Faulty: faulty.Wiped, Scenario: oneConflict,
		Harm: outcome{Answers: []int{409, 200}, Failed: false, Image: "app:1", TouchKept: true}, Cure: succeeds,
	},
	fault{
		Name: "error formatted", Reported: "Flattened", Says: "cannot see a conflict",
		Faulty: faulty.Flattened, Scenario: oneConflict, Harm: givesUp, Cure: succeeds,
	},
	fault{
		Name: "error text", Reported: "ErrorText", Says: "cannot see a conflict",
		Faulty: faulty.ErrorText, Scenario: oneConflict, Harm: givesUp, Cure: succeeds,
	},
	fault{
		Name: "error aggregated", Reported: "Aggregated", Says: "cannot see a conflict",
		Faulty: faulty.Aggregated, Remedy: sound.ReadChangeWrite, Scenario: oneConflict, Harm: givesUp, Cure: succeeds,
	},
	fault{
		Name: "error replaced by that of the read", Reported: "Replaced", Says: "reports success with nothing written",
		Faulty: faulty.Replaced, Remedy: sound.ReadAfterFailure, Scenario: oneConflict,
		Harm: outcome{Answers: []int{409}, Failed: false, Image: "app:1", TouchKept: true}, Cure: succeeds,
	},
	proof.Fault[claimer, claim]{
		Name: "no read and the decision outside", Reported: "Claim", Says: "sends the same old version",
		Faulty: faulty.Claim, Remedy: sound.Claim, Scenario: claimedMeanwhile,
		Harm: claim{Answers: exhausted.Answers, Failed: true, Node: "theirs"},
		Cure: claim{Answers: []int{409}, Node: "theirs"},
	},
	fault{
		Name: "loop with no read", Reported: "Loop", Says: "same old version",
		Faulty: faulty.Loop, Remedy: sound.ReadChangeWrite, Scenario: oneConflict, Harm: exhausted, Cure: succeeds,
	},
	fault{
		Name: "poll with no read", Reported: "Poll", Says: "same old version",
		Faulty: faulty.Poll, Remedy: sound.ReadChangeWrite, Scenario: oneConflict, Harm: exhausted, Cure: succeeds,
	},
	fault{
		Name: "change wiped after the conflict", Reported: "WipedAfterConflict", Says: "stores nothing",
		Faulty: faulty.WipedAfterConflict, Remedy: sound.ReadChangeWrite, Scenario: oneConflict, Harm: outcome{Answers: []int{409, 200}, Image: "app:1", TouchKept: true}, Cure: succeeds,
	},
	fault{
		Name: "whole object as a patch", Reported: "WholeObject", Says: "same old version",
		Faulty: faulty.WholeObject, Remedy: sound.ReadChangeWrite, Scenario: oneConflict, Harm: exhausted, Cure: succeeds,
	},
	fault{
		Name: "lock on an old base", Reported: "OldBase", Says: "version of the base",
		Faulty: faulty.OldBase, Remedy: sound.ReadChangeWrite, Scenario: oneConflict, Harm: exhausted, Cure: succeeds,
	},
}
