// Package webhookroundtrip proves the rule of that name.
package webhookroundtrip

import (
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/webhookroundtrip/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/webhookroundtrip/sound"
)

// Cases creates an EndpointSlice with a zone, which the webhook is only meant to label.
var Cases = []proof.Case{
	proof.Fault[admission.HandlerFunc, outcome]{
		Name: "older type", Reported: "Label", Says: "removes every field that they lack",
		Faulty: faulty.Label, Scenario: createWithZone,
		Harm: outcome{Answer: 200, Labelled: true}, Cure: outcome{Answer: 200, Labelled: true, Zone: "west"},
	},
	proof.Quiet[admission.HandlerFunc, outcome]{
		Name: "unstructured", Code: sound.Label, Scenario: createWithZone,
		Want: outcome{Answer: 200, Labelled: true, Zone: "west"},
	},
}

type outcome struct {
	Answer   int
	Labelled bool
	Zone     string
}

func createWithZone(s *cluster.Sandbox, handler admission.HandlerFunc) outcome {
	s.Install("label", cluster.Webhook{Handler: &admission.Webhook{Handler: handler}}, "endpointslices")
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta: s.Meta("slice"), AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"192.0.2.1"}, Zone: new("west")}},
	}
	result := outcome{Answer: s.Answer(s.Client.Create(s.Context(), slice))}
	result.Labelled = slice.Labels["seen"] != ""
	if zone := slice.Endpoints[0].Zone; zone != nil {
		result.Zone = *zone
	}
	return result
}
