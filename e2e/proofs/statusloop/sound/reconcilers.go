// Package sound holds the advised code, and look-alikes.
package sound

import (
	"context"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Filtered notes the time of each pass, and does not watch its status.
type Filtered struct{ client.Client }

// Reconcile implements [reconcile.Reconciler].
func (r Filtered) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	w.Status.Phase = "checked at " + time.Now().String()
	return ctrl.Result{}, r.Status().Update(ctx, w)
}

// ManageFiltered adds the controller to a manager.
func ManageFiltered(mgr ctrl.Manager, c client.Client) error {
	return ctrl.NewControllerManagedBy(mgr).For(&api.Widget{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).Complete(Filtered{c})
}

// Steady writes the same status on each pass.
type Steady struct{ client.Client }

// Reconcile implements [reconcile.Reconciler].
func (r Steady) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	w.Status.Phase = "Ready"
	return ctrl.Result{}, r.Status().Update(ctx, w)
}

// ManageSteady adds the controller to a manager.
func ManageSteady(mgr ctrl.Manager, c client.Client) error {
	return ctrl.NewControllerManagedBy(mgr).For(&api.Widget{}).Complete(Steady{c})
}
