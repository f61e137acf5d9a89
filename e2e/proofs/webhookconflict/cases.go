// Package webhookconflict proves the rule of that name.
package webhookconflict

import (
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/webhookconflict/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/webhookconflict/sound"
)

type fault = proof.Fault[cluster.Webhook, outcome]

// Cases has a client change the image, while a scheduler sets the node between its read and its write.
var Cases = []proof.Case{
	fault{
		Name: "raw handler", Reported: "Mutate", Says: "does not get 409",
		Faulty: cluster.Webhook{Handler: cluster.ServeRaw(faulty.Mutate)}, Scenario: staleClient,
		Harm: givesUp(400), Cure: retries(400),
	},
	fault{
		Name: "old object decoded late", Reported: "MutateReview", Says: "does not get 409",
		Faulty: cluster.Webhook{Handler: cluster.ServeReview(faulty.MutateReview)}, Scenario: staleClient,
		Harm: givesUp(500), Cure: retries(500),
	},
	fault{
		Name: "admission.Handler", Reported: "Mutator.Handle", Says: "does not get 409",
		Faulty:   cluster.Webhook{Handler: &admission.Webhook{Handler: &faulty.Mutator{Decoder: admission.NewDecoder(api.Scheme)}}},
		Scenario: staleClient,
		Harm:     givesUp(403), Cure: retries(403),
	},
	fault{
		Name: "defaulter", Reported: "Defaulter.Default", Says: "does not get 409",
		Faulty: cluster.Webhook{Handler: admission.WithDefaulter(api.Scheme, faulty.Defaulter{})}, Scenario: staleClient,
		Harm: givesUp(403), Cure: retries(403),
	},
	fault{
		Name: "version checked too late", Reported: "LateCheck.Default", Says: "does not get 409",
		Faulty: cluster.Webhook{Handler: admission.WithDefaulter(api.Scheme, faulty.LateCheck{})}, Scenario: staleClient,
		Harm: givesUp(403), Cure: retries(403),
	},
	fault{
		Name: "409 with another reason", Reported: "WrongReason", Says: "a reason other than Conflict",
		Faulty: handled(faulty.WrongReason), Scenario: staleClient,
		Harm: outcome{Answers: []int{409}, SawStaleWrite: true, RealMove: 403, Spec: givesUp(403).Spec}, Cure: retries(403),
	},
	fault{
		Name: "check in an errgroup", Reported: "InGroup", Says: "does not get 409",
		Faulty: handled(faulty.InGroup), Scenario: staleClient, Harm: givesUp(403), Cure: retries(403),
	},
	fault{
		Name: "old object in a context", Reported: "InContext", Says: "does not get 409",
		Faulty: handled(faulty.InContext), Scenario: staleClient, Harm: givesUp(403), Cure: retries(403),
	},
	fault{
		Name: "check behind an interface", Reported: "ByPolicy", Says: "does not get 409",
		Faulty: handled(faulty.ByPolicy), Scenario: staleClient, Harm: givesUp(403), Cure: retries(403),
	},
	fault{
		Name: "HTTP handler", Reported: "Serve", Says: "does not get 409",
		Faulty: cluster.Webhook{Handler: http.HandlerFunc(faulty.Serve)}, Remedy: cluster.Webhook{Handler: http.HandlerFunc(sound.Serve)},
		Scenario: staleClient, Harm: givesUp(403), Cure: retries(403),
	},
	proof.Quiet[cluster.Webhook, outcome]{
		Name:     "validating webhook",
		Code:     cluster.Webhook{Handler: admission.WithValidator(api.Scheme, sound.Validator{}), Validating: true},
		Scenario: staleClient,
		Want: outcome{
			Answers: []int{409, 200}, SawStaleWrite: false, RealMove: 403,
			Spec: api.WidgetSpec{Image: "app:2", Node: "node-1"},
		},
	},
}

func handled(handler admission.HandlerFunc) cluster.Webhook {
	return cluster.Webhook{Handler: &admission.Webhook{Handler: handler}}
}

func givesUp(denial int) outcome {
	return outcome{
		Answers: []int{denial}, SawStaleWrite: true, RealMove: denial,
		Spec: api.WidgetSpec{Image: "app:1", Node: "node-1", Replicas: 1},
	}
}

func retries(denial int) outcome {
	return outcome{
		Answers: []int{409, 200}, SawStaleWrite: true, RealMove: denial,
		Spec: api.WidgetSpec{Image: "app:2", Node: "node-1", Replicas: 1},
	}
}
