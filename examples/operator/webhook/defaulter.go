package webhook

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Finalizer keeps a Deployment until its proxy is gone.
const Finalizer = "example.com/proxy"

// Defaulter runs on create and update.
type Defaulter struct{}

// Default puts the finalizer back in the very update that removes it.
func (Defaulter) Default(_ context.Context, deployment *appsv1.Deployment) error {
	controllerutil.AddFinalizer(deployment, Finalizer)
	return nil
}
