// Package faulty holds the code that ctrlvet must report.
package faulty

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Finalizer is the one that the reconcilers own.
const Finalizer = "example.com/cleanup"

// RemovedFirst lets the Widget go, and then cleans up.
type RemovedFirst struct {
	client.Client
	Destroy func(context.Context) error
}

// Reconcile implements [reconcile.Reconciler].
func (r RemovedFirst) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if w.DeletionTimestamp != nil {
		controllerutil.RemoveFinalizer(w, Finalizer)
		if err := r.Update(ctx, w); err != nil {
			return ctrl.Result{}, err
		}
		return ctrl.Result{}, r.Destroy(ctx)
	}
	return ctrl.Result{}, nil
}

// Collected returns a failure of its clean-up at the end.
type Collected struct {
	client.Client
	Destroy func(context.Context) error
}

// Reconcile implements [reconcile.Reconciler].
func (r Collected) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if w.DeletionTimestamp != nil {
		failure := r.Destroy(ctx)
		controllerutil.RemoveFinalizer(w, Finalizer)
		return ctrl.Result{}, errors.Join(failure, r.Update(ctx, w))
	}
	return ctrl.Result{}, nil
}

// Cleared takes all finalizers off.
type Cleared struct {
	client.Client
	Destroy func(context.Context) error
}

// Reconcile implements [reconcile.Reconciler].
func (r Cleared) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if w.DeletionTimestamp != nil {
		w.Finalizers = nil
		return ctrl.Result{}, r.Update(ctx, w)
	}
	controllerutil.AddFinalizer(w, Finalizer)
	return ctrl.Result{}, r.Update(ctx, w)
}

// ComesBack lacks an else.
type ComesBack struct {
	client.Client
	Destroy func(context.Context) error
}

// Reconcile implements [reconcile.Reconciler].
func (r ComesBack) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if w.DeletionTimestamp != nil {
		controllerutil.RemoveFinalizer(w, Finalizer)
	}
	controllerutil.AddFinalizer(w, Finalizer)
	return ctrl.Result{}, r.Update(ctx, w)
}

// AddedFirst adds its finalizer before anything else.
type AddedFirst struct {
	client.Client
	Destroy func(context.Context) error
}

// Reconcile implements [reconcile.Reconciler].
func (r AddedFirst) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if controllerutil.AddFinalizer(w, Finalizer) {
		if err := r.Update(ctx, w); err != nil {
			return ctrl.Result{}, err
		}
	}
	if w.DeletionTimestamp != nil {
		controllerutil.RemoveFinalizer(w, Finalizer)
		return ctrl.Result{}, r.Update(ctx, w)
	}
	return ctrl.Result{}, nil
}

// LookedUp reads a Secret before anything else.
type LookedUp struct {
	client.Client
	Destroy func(context.Context) error
}

// Reconcile implements [reconcile.Reconciler].
func (r LookedUp) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.Get(ctx, client.ObjectKey{Namespace: w.Namespace, Name: w.Name}, &corev1.Secret{}); err != nil {
		return ctrl.Result{}, err
	}
	if w.DeletionTimestamp != nil {
		controllerutil.RemoveFinalizer(w, Finalizer)
		return ctrl.Result{}, r.Update(ctx, w)
	}
	return ctrl.Result{}, nil
}
