// Package sound holds the advised code, and look-alikes.
package sound

import (
	"context"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// WithUnit looks again after 30 minutes.
type WithUnit struct{ client.Client }

// Reconcile implements [reconcile.Reconciler].
func (r WithUnit) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return ctrl.Result{RequeueAfter: 30 * time.Minute}, nil
}

// Polling returns what its step asks for.
type Polling struct{ client.Client }

// Reconcile implements [reconcile.Reconciler].
func (r Polling) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return poll()
}

func poll() (ctrl.Result, error) { return ctrl.Result{RequeueAfter: time.Millisecond}, nil }
