// Package sound holds the advised code, and look-alikes.
package sound

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Finalizer is the one that the reconcilers own.
const Finalizer = "example.com/cleanup"

// InOrder tests for deletion, cleans up, and removes its own finalizer.
type InOrder struct {
	client.Client
	Destroy func(context.Context) error
}

// Reconcile implements [reconcile.Reconciler].
func (r InOrder) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if w.DeletionTimestamp != nil {
		if err := r.Destroy(ctx); err != nil {
			return ctrl.Result{}, err
		}
		controllerutil.RemoveFinalizer(w, Finalizer)
		return ctrl.Result{}, r.Update(ctx, w)
	}
	controllerutil.AddFinalizer(w, Finalizer)
	return ctrl.Result{}, r.Update(ctx, w)
}
