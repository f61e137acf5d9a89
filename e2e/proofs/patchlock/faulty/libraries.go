package faulty

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Fence adds a taint with a patch that a library works out.
func Fence(ctx context.Context, c client.Client, key client.ObjectKey) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node := &corev1.Node{}
		if err := c.Get(ctx, key, node); err != nil {
			return err
		}
		base := node.DeepCopy()
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: Name, Effect: corev1.TaintEffectNoSchedule})
		before, err := json.Marshal(base)
		if err != nil {
			return err
		}
		after, err := json.Marshal(node)
		if err != nil {
			return err
		}
		patch, err := strategicpatch.CreateTwoWayMergePatch(before, after, corev1.Node{})
		if err != nil {
			return err
		}
		return c.Patch(ctx, node, client.RawPatch(types.StrategicMergePatchType, patch))
	})
}

// Upsert adds a finalizer in the callback of CreateOrPatch.
func Upsert(ctx context.Context, c client.Client, key client.ObjectKey) error {
	widget := &api.Widget{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		_, err := controllerutil.CreateOrPatch(ctx, c, widget, func() error {
			controllerutil.AddFinalizer(widget, Name)
			return nil
		})
		return err
	})
}

// AnyKind removes a finalizer from an object of any kind.
func AnyKind(ctx context.Context, c client.Client, obj client.Object) error {
	if err := c.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
		return err
	}
	patch := client.MergeFrom(obj.DeepCopyObject().(client.Object))
	controllerutil.RemoveFinalizer(obj, Name)
	return c.Patch(ctx, obj, patch)
}
