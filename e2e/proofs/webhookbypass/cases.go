// Package webhookbypass proves the rule of that name.
package webhookbypass

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/webhookbypass/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/webhookbypass/sound"
)

type fault = proof.Fault[cluster.Webhook, outcome]

// Cases sends a forbidden change 48 ways: two kinds, four verbs and six spellings of the version.
// The columns are the current version, a stale one, "", "0", "00" and "0"+current.
var Cases = []proof.Case{
	fault{
		Name: "mutator", Reported: "Mutator.Handle", Says: "deny with 409",
		Faulty:   cluster.Webhook{Handler: &admission.Webhook{Handler: &faulty.Mutator{Decoder: admission.NewDecoder(api.Scheme)}}},
		Scenario: changeOwner,
		Harm:     results("403 409 422 422 422 stored", "403 409 stored stored stored stored", 409),
		Cure:     results("403 409 403 403 409 409", "403 409 403 403 409 409", 409),
	},
	fault{
		Name: "mutator that checks unconditional updates", Reported: "Mutate", Says: "deny with 409",
		Faulty: cluster.Webhook{Handler: cluster.ServeRaw(faulty.Mutate)}, Scenario: changeOwner,
		Harm: results("400 409 400 400 422 stored", "400 409 400 400 stored stored", 409),
		Cure: results("400 409 400 400 409 409", "400 409 400 400 409 409", 409),
	},
	fault{
		Name: "guard after a first check", Reported: "MutateReview", Says: "deny with 409",
		Faulty: cluster.Webhook{Handler: cluster.ServeReview(faulty.MutateReview)}, Scenario: changeOwner,
		Harm: results("403 409 422 422 422 stored", "403 409 stored stored stored stored", 403),
		Cure: results("403 409 403 403 409 409", "403 409 403 403 409 409", 409),
	},
	validator("validator", "Validator", faulty.Validator{}),
	validator("order of the versions", "Ordered", faulty.Ordered{}),
	validator("strings.Compare", "Compared", faulty.Compared{}),
	proof.Fault[admission.Validator[*api.Widget], limit]{
		Name: "only the old object", Reported: "Replicas.ValidateUpdate", Says: "never the new one",
		Faulty: faulty.Replicas{}, Remedy: sound.Replicas{}, Scenario: raiseReplicas,
		Harm: limit{Raise: 200, Mend: 403, Replicas: 9}, Cure: limit{Raise: 403, Mend: 200, Replicas: 2},
	},
}

func validator(name, typeName string, code admission.Validator[*unstructured.Unstructured]) fault {
	return fault{
		Name: name, Reported: typeName + ".ValidateUpdate", Says: "delete the test",
		Faulty:   cluster.Webhook{Handler: admission.WithValidator(api.Scheme, code), Validating: true},
		Scenario: changeOwner,
		Harm:     results("403 409 422 422 422 stored", "403 409 403 403 403 stored", 409),
		Cure:     results("403 409 422 422 422 403", "403 409 403 403 403 403", 409),
	}
}

// results expects the same row of every verb, and harmless unconditional updates to succeed.
func results(widget, configMap row, staleClient int) outcome {
	everyVerb := func(r row) byVerb { return byVerb{Put: r, MergePatch: r, JSONPatch: r, Apply: r} }
	return outcome{Widget: everyVerb(widget), ConfigMap: everyVerb(configMap), Unconditional: []int{200, 200}, StaleClient: staleClient}
}
