// Package sound has a validator that checks what an update would store.
package sound

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Replicas limits the replicas of a Widget.
type Replicas struct{}

// ValidateCreate checks the limit.
func (Replicas) ValidateCreate(_ context.Context, widget *api.Widget) (admission.Warnings, error) {
	return nil, checkReplicas(widget)
}

// ValidateUpdate checks the new object.
func (Replicas) ValidateUpdate(_ context.Context, _, widget *api.Widget) (admission.Warnings, error) {
	return nil, checkReplicas(widget)
}

// ValidateDelete allows.
func (Replicas) ValidateDelete(context.Context, *api.Widget) (admission.Warnings, error) {
	return nil, nil
}

func checkReplicas(widget *api.Widget) error {
	if widget.Spec.Replicas > 3 {
		return errors.New("too many replicas")
	}
	return nil
}
