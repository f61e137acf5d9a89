package hooks

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// +kubebuilder:webhook:path=/mutate-v1-widget,mutating=true,failurePolicy=fail,sideEffects=None,groups=example.com,resources=widgets,verbs=create,versions=v1,name=hook.example.com,admissionReviewVersions=v1

var Scheme = api.Scheme

func Setup(mgr ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(mgr, &api.Widget{}).WithDefaulter(defaulter{}).Complete()
}

type defaulter struct{}

func (defaulter) Default(_ context.Context, w *api.Widget) error {
	w.Spec.Image = "default"
	return nil
}
