package faulty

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

// ValidateUpdate takes the old object for the new one.
func (Replicas) ValidateUpdate(_ context.Context, widget, _ *api.Widget) (admission.Warnings, error) {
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
