// Package faulty patches shared lists without a resourceVersion.
package faulty

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Name is this controller's finalizer, taint and condition.
const Name = "example.com/ours"

// Protector adds the finalizer to Widgets.
type Protector struct{ client.Client }

// Reconcile sends the whole list of finalizers, as it read it.
func (r *Protector) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	widget := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, widget); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	patch := client.MergeFrom(widget.DeepCopy())
	controllerutil.AddFinalizer(widget, Name)
	return reconcile.Result{}, r.Patch(ctx, widget, patch)
}

// Releaser removes the finalizer from Widgets.
type Releaser struct{ client.Client }

// Reconcile sends the list that remains.
func (r *Releaser) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	var widget api.Widget
	if err := r.Get(ctx, req.NamespacedName, &widget); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	original := widget.DeepCopy()
	if controllerutil.RemoveFinalizer(&widget, Name) {
		if err := r.Patch(ctx, &widget, client.MergeFrom(original)); err != nil {
			return reconcile.Result{}, fmt.Errorf("removing the finalizer: %w", err)
		}
	}
	return reconcile.Result{}, nil
}

// ConfigReleaser removes the finalizer from ConfigMaps.
type ConfigReleaser struct{ client.Client }

// Reconcile sends "finalizers: null" when it saw no other finalizer, although the patch is strategic.
func (r *ConfigReleaser) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	config := &corev1.ConfigMap{}
	if err := r.Get(ctx, req.NamespacedName, config); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	released := config.DeepCopy()
	controllerutil.RemoveFinalizer(released, Name)
	return reconcile.Result{}, r.Patch(ctx, released, client.StrategicMergeFrom(config))
}

// RawProtector adds the finalizer to Widgets.
type RawProtector struct{ client.Client }

// Reconcile writes the merge patch by hand.
func (r *RawProtector) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	widget := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, widget); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	body, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"finalizers": append(widget.Finalizers, Name)},
	})
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, r.Patch(ctx, widget, client.RawPatch(types.MergePatchType, body))
}

// Protect gets a Widget of unknown age, and nothing retries it.
func Protect(ctx context.Context, c client.Client, widget *api.Widget) {
	base := widget.DeepCopy()
	controllerutil.AddFinalizer(widget, Name)
	if err := c.Patch(ctx, widget, client.MergeFrom(base)); err != nil {
		log.FromContext(ctx).Error(err, "cannot add the finalizer")
	}
}

// Finisher removes the finalizer from terminating Widgets.
type Finisher struct{ client.Client }

// Reconcile can lose no finalizer, because nobody can add one any more. But it can send one that is gone.
func (r *Finisher) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	widget := &api.Widget{}
	if err := r.Get(ctx, req.NamespacedName, widget); err != nil || widget.DeletionTimestamp.IsZero() {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	patch := client.MergeFrom(widget.DeepCopy())
	controllerutil.RemoveFinalizer(widget, Name)
	return reconcile.Result{}, r.Patch(ctx, widget, patch)
}
