// Package faulty sends patches that are always empty.
package faulty

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// SamePointer compares the Widget with itself.
func SamePointer(ctx context.Context, c client.Client, widget *api.Widget) error {
	patch := client.MergeFrom(widget)
	widget.Spec.Image = "app:2"
	return c.Patch(ctx, widget, patch)
}

// Alias takes a second pointer for a copy.
func Alias(ctx context.Context, c client.Client, widget *api.Widget) error {
	original := widget
	widget.Spec.Image = "app:2"
	return c.Patch(ctx, widget, client.MergeFromWithOptions(original, client.MergeFromWithOptimisticLock{}))
}

// Inline makes the base in the call, after the change.
func Inline(ctx context.Context, c client.Client, widget *api.Widget) error {
	widget.Spec.Image = "app:2"
	return c.Patch(ctx, widget, client.MergeFrom(widget))
}

// CopiedLate copies the Widget after the change.
func CopiedLate(ctx context.Context, c client.Client, widget *api.Widget) error {
	widget.Spec.Image = "app:2"
	base := widget.DeepCopy()
	return c.Patch(ctx, widget, client.MergeFrom(base))
}

// Strategic compares the Pod with itself.
func Strategic(ctx context.Context, c client.Client, pod *corev1.Pod) error {
	patch := client.StrategicMergeFrom(pod)
	pod.Spec.Containers[0].Image = "app:2"
	return c.Patch(ctx, pod, patch)
}

// ThroughHelper leaves the patch to a helper, which sees the Widget only after the change.
func ThroughHelper(ctx context.Context, c client.Client, widget *api.Widget) error {
	widget.Spec.Image = "app:2"
	return save(ctx, c, widget)
}

func save(ctx context.Context, c client.Client, widget *api.Widget) error {
	return c.Patch(ctx, widget, client.MergeFrom(widget.DeepCopy()))
}
