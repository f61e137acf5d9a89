// Package defaulterfinalizer proves the rule of that name.
package defaulterfinalizer

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/defaulterfinalizer/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/defaulterfinalizer/sound"
)

// atAdmission is the warning about a finalizer that is added safely.
const atAdmission = "adds a finalizer at admission"

var (
	stuck   = deletion{Held: true, Removal: 200, Gone: false}
	deleted = deletion{Held: true, Removal: 200, Gone: true}
	shared  = lifetime{Created: []string{theirs, ours}, Updated: []string{theirs, ours}, Gone: true}
)

// Cases covers deletion, the order of webhooks, and other controllers' finalizers.
var Cases = []proof.Case{
	proof.Fault[cluster.Webhook, deletion]{
		Name: "widget stays terminating", Reported: "Unguarded.Default", Says: "stays Terminating", Leaves: atAdmission,
		Faulty: defaulting(faulty.Unguarded{}), Scenario: deleteWidget,
		Harm: stuck, Cure: deleted,
	},
	proof.Fault[cluster.Webhook, deletion]{
		Name: "pod stays terminating", Reported: "protect", Says: "stays Terminating", Leaves: atAdmission,
		Faulty:   cluster.Webhook{Handler: &admission.Webhook{Handler: &faulty.PodMutator{Decoder: admission.NewDecoder(api.Scheme)}}},
		Scenario: deletePod,
		Harm:     stuck, Cure: deleted,
	},
	proof.Fault[cluster.Webhook, deletion]{
		Name: "added by a helper", Reported: "Delegating.Default", Says: "stays Terminating", Leaves: atAdmission,
		Faulty: defaulting(faulty.Delegating{}), Scenario: deleteWidget,
		Harm: stuck, Cure: deleted,
	},
	proof.Fault[cluster.Webhook, deletion]{
		Name: "JSON patch", Reported: "PatchFinalizer", Says: "stays Terminating",
		Faulty:   cluster.Webhook{Handler: cluster.ServeRaw(faulty.PatchFinalizer)},
		Remedy:   cluster.Webhook{Handler: cluster.ServeRaw(sound.PatchFinalizer)},
		Scenario: deleteWidget,
		Harm:     stuck, Cure: deleted,
	},
	proof.Fault[cluster.Webhook, deletion]{
		Name: "another controller is refused", Reported: "Unguarded.Default", Says: "stays Terminating", Leaves: atAdmission,
		Faulty: defaulting(faulty.Unguarded{}), Scenario: deleteOlderWidget,
		Harm: deletion{Removal: 422, Gone: false},
		Cure: deletion{Removal: 200, Gone: true},
	},
	proof.Fault[operator, byOrder]{
		Name: "order decides and a reconciler adds it too", Reported: "StorageDefaulter.Default", Says: "webhook order",
		Faulty: operator{
			defaulter:  faulty.StorageDefaulter{},
			controller: func(c client.Client) reconcile.Reconciler { return &faulty.StorageReconciler{Client: c} },
		},
		Scenario: handOver,
		Harm:     byOrder{HandedOverLater: []string{"example.com/storage"}, Kept: []string{"example.com/storage"}},
		Cure:     byOrder{Kept: []string{"example.com/storage"}},
	},
	proof.Fault[operator, byOrder]{
		Name: "order decides", Reported: "QuotaDefaulter.Default", Says: "webhook order",
		Faulty:   operator{defaulter: faulty.QuotaDefaulter{}},
		Remedy:   operator{controller: func(c client.Client) reconcile.Reconciler { return &sound.QuotaReconciler{Client: c} }},
		Scenario: handOver,
		Harm:     byOrder{HandedOverLater: []string{"example.com/quota"}, Kept: []string{"example.com/quota"}},
		Cure:     byOrder{Kept: []string{"example.com/quota"}},
	},
	proof.Fault[cluster.Webhook, lifetime]{
		Name: "list replaced", Reported: "Replacing.Default", Says: "lost", Leaves: atAdmission,
		Faulty: defaulting(faulty.Replacing{}), Scenario: shareWidget,
		Harm: lifetime{Created: []string{ours}, Updated: []string{ours}, Gone: true}, Cure: shared,
	},
	proof.Fault[cluster.Webhook, lifetime]{
		Name: "appended again", Reported: "Appending.Default", Says: "duplicate", Leaves: atAdmission,
		Faulty: defaulting(faulty.Appending{}), Scenario: shareWidget,
		Harm: lifetime{Created: []string{theirs, ours}, Updated: []string{theirs, ours, ours}, Gone: true}, Cure: shared,
	},
	proof.Fault[cluster.Webhook, lifetime]{
		Name: "list replaced during deletion too", Reported: "Careless.Default", Says: "stays Terminating", Leaves: atAdmission,
		Faulty: defaulting(untyped{faulty.Careless{}}), Scenario: shareWidget,
		Harm: lifetime{Created: []string{ours}, Updated: []string{ours}, Gone: false}, Cure: shared,
	},
	proof.Quiet[cluster.Webhook, deletion]{
		Name:     "create only",
		Code:     cluster.Webhook{Handler: admission.WithDefaulter(api.Scheme, sound.CreateOnly{}), CreateOnly: true},
		Scenario: deleteWidget,
		Want:     deleted,
	},
}

// untyped serves a defaulter in the style of controller-runtime before v0.23.
type untyped struct {
	defaulter admission.Defaulter[runtime.Object]
}

func (u untyped) Default(ctx context.Context, widget *api.Widget) error {
	return u.defaulter.Default(ctx, widget)
}
