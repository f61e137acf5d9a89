package hooks

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// +kubebuilder:webhook:path=/validate-example-com-v1-widget,mutating=false,failurePolicy=fail,sideEffects=None,groups=example.com,resources=widgets,verbs=create;update,versions=v1,name=hook.example.com,admissionReviewVersions=v1

var Scheme = api.Scheme

func Setup(mgr ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(mgr, &api.Widget{}).WithValidator(keeper{}).Complete()
}

type keeper struct{}

func (keeper) ValidateCreate(context.Context, *api.Widget) (admission.Warnings, error) {
	return nil, nil
}

func (keeper) ValidateUpdate(_ context.Context, _, _ *api.Widget) (admission.Warnings, error) {
	return nil, nil
}

func (keeper) ValidateDelete(_ context.Context, w *api.Widget) (admission.Warnings, error) {
	if w.Spec.Image != "" {
		return nil, errors.New("the widget is in use")
	}
	return nil, nil
}
