// Package sound sends each change through a writer that stores it.
package sound

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// SpecThroughMain sends the spec to the main resource.
func SpecThroughMain(ctx context.Context, c client.Client, widget *api.Widget) error {
	widget.Spec.Image = "app:2"
	return c.Update(ctx, widget)
}

// SpecThenStatus sets the status only when the spec is written.
func SpecThenStatus(ctx context.Context, c client.Client, widget *api.Widget) error {
	widget.Spec.Image = "app:2"
	if err := c.Update(ctx, widget); err != nil {
		return err
	}
	widget.Status.Phase = "Ready"
	return c.Status().Update(ctx, widget)
}

// StatusThenLabel sets the label only when the status is written.
func StatusThenLabel(ctx context.Context, c client.Client, widget *api.Widget) error {
	widget.Status.Phase = "Ready"
	if err := c.Status().Update(ctx, widget); err != nil {
		return err
	}
	metav1.SetMetaDataLabel(&widget.ObjectMeta, "ready", "true")
	return c.Update(ctx, widget)
}

// LabelPod relies on the status subresource of a built-in kind storing metadata.
func LabelPod(ctx context.Context, c client.Client, pod *corev1.Pod) error {
	metav1.SetMetaDataLabel(&pod.ObjectMeta, "ready", "true")
	pod.Status.Phase = corev1.PodRunning
	return c.Status().Update(ctx, pod)
}
