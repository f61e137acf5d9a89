// Package faulty loses a change although every call succeeds.
package faulty

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// WipedByUpdate lets the answer to Update overwrite the pending status.
func WipedByUpdate(ctx context.Context, c client.Client, widget *api.Widget) error {
	widget.Spec.Image = "app:2"
	widget.Status.Phase = "Ready"
	if err := c.Update(ctx, widget); err != nil {
		return err
	}
	return c.Status().Update(ctx, widget)
}

// WipedByPatch lets the answer to Patch overwrite the pending status.
func WipedByPatch(ctx context.Context, c client.Client, widget *api.Widget) error {
	widget.Status.Phase = "Ready"
	patch := client.MergeFrom(widget.DeepCopy())
	widget.Spec.Image = "app:2"
	if err := c.Patch(ctx, widget, patch); err != nil {
		return fmt.Errorf("patching the image: %w", err)
	}
	return c.Status().Update(ctx, widget)
}

// WipedByGet reads again to avoid a conflict, and so overwrites the pending status.
func WipedByGet(ctx context.Context, c client.Client, widget *api.Widget) error {
	widget.Status.Phase = "Ready"
	if err := c.Get(ctx, client.ObjectKeyFromObject(widget), widget); err != nil {
		return err
	}
	return c.Status().Update(ctx, widget)
}

// SpecWiped lets the answer to the status write overwrite the pending spec.
func SpecWiped(ctx context.Context, c client.Client, widget *api.Widget) error {
	widget.Spec.Image = "app:2"
	widget.Status.Phase = "Ready"
	if err := c.Status().Update(ctx, widget); err != nil {
		return err
	}
	return c.Update(ctx, widget)
}

// SpecThroughStatus sends the spec only to the status subresource.
func SpecThroughStatus(ctx context.Context, c client.Client, key client.ObjectKey) error {
	widget := &api.Widget{}
	if err := c.Get(ctx, key, widget); err != nil {
		return err
	}
	widget.Spec.Image = "app:2"
	return c.Status().Update(ctx, widget)
}

// LabelThroughStatus sends a custom resource's label only to the status subresource.
func LabelThroughStatus(ctx context.Context, c client.Client, key client.ObjectKey) error {
	widget := &api.Widget{}
	if err := c.Get(ctx, key, widget); err != nil {
		return err
	}
	metav1.SetMetaDataLabel(&widget.ObjectMeta, "ready", "true")
	widget.Status.Phase = "Ready"
	return c.Status().Update(ctx, widget)
}

// StatusThroughMain sends the status only to the main resource.
func StatusThroughMain(ctx context.Context, c client.Client, key client.ObjectKey) error {
	widget := &api.Widget{}
	if err := c.Get(ctx, key, widget); err != nil {
		return err
	}
	widget.Spec.Image = "app:2"
	widget.Status.Phase = "Ready"
	return c.Update(ctx, widget)
}
