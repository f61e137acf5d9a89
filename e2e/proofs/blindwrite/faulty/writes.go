// Package faulty goes round the server's check of the version.
package faulty

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// NewerVersion gets past a conflict by taking the version of a second read.
func NewerVersion(ctx context.Context, c client.Client, key client.ObjectKey) error {
	widget := &api.Widget{}
	if err := c.Get(ctx, key, widget); err != nil {
		return err
	}
	widget.Spec.Image = "app:2"
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		latest := &api.Widget{}
		if err := c.Get(ctx, key, latest); err != nil {
			return err
		}
		widget.ResourceVersion = latest.ResourceVersion
		return c.Update(ctx, widget)
	})
}

// ClearedVersion makes its update unconditional.
func ClearedVersion(ctx context.Context, c client.Client, key client.ObjectKey) error {
	config := &corev1.ConfigMap{}
	if err := c.Get(ctx, key, config); err != nil {
		return err
	}
	config.Data = map[string]string{"image": "app:2"}
	config.ResourceVersion = ""
	return c.Update(ctx, config)
}

// NoVersion updates with a literal.
func NoVersion(ctx context.Context, c client.Client, key client.ObjectKey) error {
	widget := &api.Widget{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Spec: api.WidgetSpec{Image: "app:2"}}
	return c.Update(ctx, widget)
}

// Budget updates with the desired object, and not with the one that it has read.
func Budget(ctx context.Context, c client.Client, desired *policyv1.PodDisruptionBudget) error {
	err := c.Get(ctx, client.ObjectKeyFromObject(desired), &policyv1.PodDisruptionBudget{})
	if apierrors.IsNotFound(err) {
		return c.Create(ctx, desired)
	} else if err != nil {
		return err
	}
	return c.Update(ctx, desired)
}

// WholeSpec patches with all of the spec that it has read.
func WholeSpec(ctx context.Context, c client.Client, key client.ObjectKey) error {
	widget := &api.Widget{}
	if err := c.Get(ctx, key, widget); err != nil {
		return err
	}
	widget.Spec.Image = "app:2"
	body, err := json.Marshal(map[string]any{"spec": widget.Spec})
	if err != nil {
		return err
	}
	return c.Patch(ctx, widget, client.RawPatch(types.MergePatchType, body))
}
