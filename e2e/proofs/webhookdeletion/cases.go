// Package webhookdeletion proves the rule of that name.
package webhookdeletion

import (
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/webhookdeletion/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/webhookdeletion/sound"
)

// A hook makes a webhook that reads from the server.
type hook = func(client.Reader) cluster.Webhook

// Cases deletes a Widget after the ConfigMap that it names.
var Cases = []proof.Case{
	proof.Fault[hook, outcome]{
		Name: "validator", Reported: "Validator.ValidateUpdate", Says: "its finalizer cannot come off",
		Faulty:   func(c client.Reader) cluster.Webhook { return validating(faulty.Validator{Reader: c}) },
		Remedy:   func(c client.Reader) cluster.Webhook { return validating(sound.Validator{Reader: c}) },
		Scenario: deleteSettingsFirst, Harm: stuck, Cure: released,
	},
	proof.Fault[hook, outcome]{
		Name: "defaulter", Reported: "Defaulter.Default", Says: "its finalizer cannot come off",
		Faulty:   func(c client.Reader) cluster.Webhook { return mutating(faulty.Defaulter{Reader: c}) },
		Remedy:   func(c client.Reader) cluster.Webhook { return mutating(sound.Defaulter{Reader: c}) },
		Scenario: deleteSettingsFirst, Harm: stuck, Cure: released,
	},
	proof.Quiet[hook, outcome]{
		Name:     "only a changed reference",
		Code:     func(c client.Reader) cluster.Webhook { return validating(sound.OnChange{Reader: c}) },
		Scenario: deleteSettingsFirst, Want: released,
	},
}

func validating(v admission.Validator[*api.Widget]) cluster.Webhook {
	return cluster.Webhook{Handler: admission.WithValidator(api.Scheme, v), Validating: true}
}

func mutating(d admission.Defaulter[*api.Widget]) cluster.Webhook {
	return cluster.Webhook{Handler: admission.WithDefaulter(api.Scheme, d)}
}

type outcome struct {
	BadReference int // the answer to an update of the live Widget that names no ConfigMap
	Removal      int // the answer to the controller that removes its finalizer
	Gone         bool
}

var (
	stuck    = outcome{BadReference: 404, Removal: 404}
	released = outcome{BadReference: 404, Removal: 200, Gone: true}
)

func deleteSettingsFirst(s *cluster.Sandbox, webhook hook) (result outcome) {
	settings := cluster.Create(s, &corev1.ConfigMap{ObjectMeta: s.Meta("settings")})
	widget := &api.Widget{ObjectMeta: s.Meta("widget"), Spec: api.WidgetSpec{ManagedBy: settings.Name}}
	faulty.Protect(widget)
	cluster.Create(s, widget)
	s.Install("references", webhook(s.Client), "widgets")

	dangling := cluster.Stored(s, widget)
	dangling.Spec.ManagedBy = "missing"
	result.BadReference = s.Answer(s.Client.Update(s.Context(), dangling))

	cluster.Delete(s, settings)
	cluster.Delete(s, widget)
	terminating := cluster.Stored(s, widget)
	terminating.Finalizers = nil
	result.Removal = s.Answer(s.Client.Update(s.Context(), terminating))
	result.Gone = !cluster.Exists(s, widget)
	return result
}
