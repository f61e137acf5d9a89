// Package sound patches shared lists without losing entries.
package sound

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

const finalizer = "example.com/ours"

// RawProtector adds the finalizer to Widgets.
type RawProtector struct{ client.Client }

// Reconcile puts the version that it read into the body.
func (r *RawProtector) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	var widget api.Widget
	if err := r.Get(ctx, req.NamespacedName, &widget); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	body, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"finalizers": append(widget.Finalizers, finalizer), "resourceVersion": widget.ResourceVersion},
	})
	if err == nil {
		err = r.Patch(ctx, &widget, client.RawPatch(types.MergePatchType, body))
	}
	return reconcile.Result{}, err
}

// Protect reads the Widget again, locks the patch and retries.
func Protect(ctx context.Context, c client.Client, widget *api.Widget) {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := c.Get(ctx, client.ObjectKeyFromObject(widget), widget); err != nil {
			return err
		}
		base := widget.DeepCopy()
		controllerutil.AddFinalizer(widget, finalizer)
		return c.Patch(ctx, widget, client.MergeFromWithOptions(base, client.MergeFromWithOptimisticLock{}))
	})
	if err != nil {
		log.FromContext(ctx).Error(err, "cannot add the finalizer")
	}
}

// ProtectConfig needs no lock, because a strategic patch merges an added finalizer.
func ProtectConfig(ctx context.Context, c client.Client, config *corev1.ConfigMap) error {
	patch := client.StrategicMergeFrom(config.DeepCopy())
	controllerutil.AddFinalizer(config, finalizer)
	return c.Patch(ctx, config, patch)
}
