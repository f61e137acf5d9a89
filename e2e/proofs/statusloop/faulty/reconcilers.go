// Package faulty holds the code that ctrlvet must report.
package faulty

import (
	"context"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Instant notes the exact time of each pass.
type Instant struct{ client.Client }

// Reconcile implements [reconcile.Reconciler].
func (r Instant) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	w.Status.Phase = "checked at " + time.Now().String()
	return ctrl.Result{}, r.Status().Update(ctx, w)
}

// ManageInstant adds the controller to a manager.
func ManageInstant(mgr ctrl.Manager, c client.Client) error {
	return ctrl.NewControllerManagedBy(mgr).For(&api.Widget{}).Complete(Instant{c})
}

// Tally counts its passes.
type Tally struct{ client.Client }

// Reconcile implements [reconcile.Reconciler].
func (r Tally) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	w.Status.Phase += "I"
	return ctrl.Result{}, r.Status().Update(ctx, w)
}

// ManageTally adds the controller to a manager.
func ManageTally(mgr ctrl.Manager, c client.Client) error {
	return ctrl.NewControllerManagedBy(mgr).For(&api.Widget{}).Complete(Tally{c})
}

// Slow notes the second of each pass, and takes that long.
type Slow struct{ client.Client }

// Reconcile implements [reconcile.Reconciler].
func (r Slow) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	time.Sleep(time.Second)
	w.Status.Phase = time.Now().Format(time.RFC3339)
	return ctrl.Result{}, r.Status().Update(ctx, w)
}

// ManageSlow adds the controller to a manager.
func ManageSlow(mgr ctrl.Manager, c client.Client) error {
	return ctrl.NewControllerManagedBy(mgr).For(&api.Widget{}).Complete(Slow{c})
}

// Alternating announces each pass.
type Alternating struct{ client.Client }

// Reconcile implements [reconcile.Reconciler].
func (r Alternating) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	w.Status.Phase = "Working"
	if err := r.Status().Update(ctx, w); err != nil {
		return ctrl.Result{}, err
	}
	w.Status.Phase = "Ready"
	return ctrl.Result{}, r.Status().Update(ctx, w)
}

// ManageAlternating adds the controller to a manager.
func ManageAlternating(mgr ctrl.Manager, c client.Client) error {
	return ctrl.NewControllerManagedBy(mgr).For(&api.Widget{}).Complete(Alternating{c})
}
