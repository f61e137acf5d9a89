// Package sound sends the version that belongs to what it writes, or only what changes.
package sound

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Widget makes its change to the object that each attempt reads.
func Widget(ctx context.Context, c client.Client, key client.ObjectKey) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		widget := &api.Widget{}
		if err := c.Get(ctx, key, widget); err != nil {
			return err
		}
		widget.Spec.Image = "app:2"
		return c.Update(ctx, widget)
	})
}

// Config does so for a ConfigMap.
func Config(ctx context.Context, c client.Client, key client.ObjectKey) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		config := &corev1.ConfigMap{}
		if err := c.Get(ctx, key, config); err != nil {
			return err
		}
		config.Data = map[string]string{"image": "app:2"}
		return c.Update(ctx, config)
	})
}

// Budget gives the stored object the desired spec.
func Budget(ctx context.Context, c client.Client, desired *policyv1.PodDisruptionBudget) error {
	stored := &policyv1.PodDisruptionBudget{}
	err := c.Get(ctx, client.ObjectKeyFromObject(desired), stored)
	if apierrors.IsNotFound(err) {
		return c.Create(ctx, desired)
	} else if err != nil {
		return err
	}
	stored.Spec = desired.Spec
	return c.Update(ctx, stored)
}

// OneField patches only what changes.
func OneField(ctx context.Context, c client.Client, key client.ObjectKey) error {
	widget := &api.Widget{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	return c.Patch(ctx, widget, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"image":"app:2"}}`)))
}

// Desired updates a kind that demands no version with a literal.
func Desired(ctx context.Context, c client.Client, key client.ObjectKey) error {
	return c.Update(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Data: map[string]string{"image": "app:2"}})
}
