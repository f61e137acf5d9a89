// Package sound has webhooks that demand the ConfigMap which a Widget names, and still let the Widget go.
package sound

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

func needSettings(ctx context.Context, c client.Reader, widget *api.Widget) error {
	return c.Get(ctx, client.ObjectKey{Namespace: widget.Namespace, Name: widget.Spec.ManagedBy}, &corev1.ConfigMap{})
}

// Validator is for a validating webhook.
type Validator struct{ Reader client.Reader }

// ValidateUpdate lets a deleted Widget go.
func (v Validator) ValidateUpdate(ctx context.Context, _, widget *api.Widget) (admission.Warnings, error) {
	if !widget.DeletionTimestamp.IsZero() {
		return nil, nil
	}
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

// OnChange is for a validating webhook.
type OnChange struct{ Reader client.Reader }

// ValidateUpdate checks only a new reference.
func (v OnChange) ValidateUpdate(ctx context.Context, old, widget *api.Widget) (admission.Warnings, error) {
	if old.Spec.ManagedBy == widget.Spec.ManagedBy {
		return nil, nil
	}
	return nil, needSettings(ctx, v.Reader, widget)
}

// ValidateCreate allows.
func (OnChange) ValidateCreate(context.Context, *api.Widget) (admission.Warnings, error) {
	return nil, nil
}

// ValidateDelete allows.
func (OnChange) ValidateDelete(context.Context, *api.Widget) (admission.Warnings, error) {
	return nil, nil
}

// Defaulter is for a mutating webhook.
type Defaulter struct{ Reader client.Reader }

// Default lets a deleted Widget go.
func (d Defaulter) Default(ctx context.Context, widget *api.Widget) error {
	if !widget.DeletionTimestamp.IsZero() {
		return nil
	}
	return needSettings(ctx, d.Reader, widget)
}
