// Package faulty holds the code that ctrlvet must report.
package faulty

import (
	"context"
	"errors"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// BareNumber means to look again after 30 seconds.
type BareNumber struct{ client.Client }

// Reconcile implements [reconcile.Reconciler].
func (r BareNumber) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return ctrl.Result{RequeueAfter: 30}, nil
}

// Negative means to look again until a deadline.
type Negative struct{ client.Client }

// Reconcile implements [reconcile.Reconciler].
func (r Negative) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if deadline := w.CreationTimestamp.Add(time.Hour); time.Now().Before(deadline) {
		return ctrl.Result{RequeueAfter: time.Since(deadline)}, nil
	}
	return ctrl.Result{}, nil
}

// Terminal means to poll without backing off.
type Terminal struct{ client.Client }

// Reconcile implements [reconcile.Reconciler].
func (r Terminal) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return ctrl.Result{RequeueAfter: time.Millisecond}, reconcile.TerminalError(errors.New("not ready"))
}

// Dropped means to poll as its step asks.
type Dropped struct{ client.Client }

// Reconcile implements [reconcile.Reconciler].
func (r Dropped) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if result, err := poll(); err != nil {
		return result, err
	}
	return ctrl.Result{}, nil
}

func poll() (ctrl.Result, error) { //nolint:unparam // it has the form of a reconciler's step
	return ctrl.Result{RequeueAfter: time.Millisecond}, nil
}

// NotFound returns every error of its read.
type NotFound struct{ client.Client }

// Reconcile implements [reconcile.Reconciler].
func (r NotFound) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, nil
}
