// Package sound has the check of package faulty in a validating webhook.
package sound

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Validator keeps a Widget's node from changing.
type Validator struct{}

// ValidateUpdate needs no guard: the server answers a stale write before it calls validators.
func (Validator) ValidateUpdate(_ context.Context, old, widget *api.Widget) (admission.Warnings, error) {
	if old.Spec.Node != "" && widget.Spec.Node != old.Spec.Node {
		return nil, errors.New("spec.node is immutable")
	}
	return nil, nil
}

// ValidateCreate allows everything.
func (Validator) ValidateCreate(context.Context, *api.Widget) (admission.Warnings, error) {
	return nil, nil
}

// ValidateDelete allows everything.
func (Validator) ValidateDelete(context.Context, *api.Widget) (admission.Warnings, error) {
	return nil, nil
}
