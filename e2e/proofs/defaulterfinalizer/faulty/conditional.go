package faulty

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

const (
	quotaFinalizer   = "example.com/quota"
	storageFinalizer = "example.com/storage"
)

// QuotaDefaulter has no reconciler that adds its finalizer.
type QuotaDefaulter struct{}

// Default reads a field that a later webhook may still set.
func (QuotaDefaulter) Default(_ context.Context, widget *api.Widget) error {
	if widget.DeletionTimestamp.IsZero() && widget.Spec.ManagedBy == "" {
		controllerutil.AddFinalizer(widget, quotaFinalizer)
	}
	return nil
}

// StorageDefaulter adds a finalizer that [StorageReconciler] adds too.
type StorageDefaulter struct{}

// Default reads a field that a later webhook may still set.
func (StorageDefaulter) Default(_ context.Context, widget *api.Widget) error {
	widget.Spec.Replicas = max(widget.Spec.Replicas, 1)
	if widget.DeletionTimestamp.IsZero() && widget.Spec.ManagedBy == "" {
		controllerutil.AddFinalizer(widget, storageFinalizer)
	}
	return nil
}

// StorageReconciler protects every Widget that it is asked about.
type StorageReconciler struct{ client.Client }

// Reconcile adds the finalizer.
func (r *StorageReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	widget := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, widget); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if widget.DeletionTimestamp.IsZero() && !controllerutil.ContainsFinalizer(widget, storageFinalizer) {
		controllerutil.AddFinalizer(widget, storageFinalizer)
		if err := r.Update(ctx, widget); err != nil {
			return reconcile.Result{}, err
		}
	}
	return reconcile.Result{}, nil
}
