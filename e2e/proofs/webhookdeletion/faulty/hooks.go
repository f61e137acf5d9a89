// Package faulty has webhooks that demand the ConfigMap which a Widget names.
package faulty

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

func needSettings(ctx context.Context, c client.Reader, widget *api.Widget) error {
	return c.Get(ctx, client.ObjectKey{Namespace: widget.Namespace, Name: widget.Spec.ManagedBy}, &corev1.ConfigMap{})
}

// Validator is for a validating webhook.
type Validator struct{ Reader client.Reader }

// ValidateUpdate makes no allowance for deletion.
func (v Validator) ValidateUpdate(ctx context.Context, _, widget *api.Widget) (admission.Warnings, error) {
	return nil, needSettings(ctx, v.Reader, widget)
}

// ValidateCreate allows.
func (Validator) ValidateCreate(context.Context, *api.Widget) (admission.Warnings, error) {
	return nil, nil
}

// ValidateDelete allows.
func (Validator) ValidateDelete(context.Context, *api.Widget) (admission.Warnings, error) {
	return nil, nil
}

// Defaulter is for a mutating webhook.
type Defaulter struct{ Reader client.Reader }

// Default makes none either.
func (d Defaulter) Default(ctx context.Context, widget *api.Widget) error {
	return needSettings(ctx, d.Reader, widget)
}

// Protect puts the controller's finalizer on a Widget.
func Protect(widget *api.Widget) { controllerutil.AddFinalizer(widget, "example.com/cleanup") }
