package faulty

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// NeverWritten sets the status after its last write.
func NeverWritten(ctx context.Context, c client.Client, key client.ObjectKey) error {
	widget := &api.Widget{}
	if err := c.Get(ctx, key, widget); err != nil {
		return err
	}
	widget.Spec.Image = "app:2"
	if err := c.Update(ctx, widget); err != nil {
		return err
	}
	widget.Status.Phase = "Ready"
	return nil
}

// RangeCopy changes the loop's copy of each container.
func RangeCopy(ctx context.Context, c client.Client, pod *corev1.Pod) error {
	for _, container := range pod.Spec.Containers {
		container.Image = "app:2"
	}
	return c.Update(ctx, pod)
}

// SpecWipedByGet reads a second time, over its change.
func SpecWipedByGet(ctx context.Context, c client.Client, key client.ObjectKey) error {
	widget := &api.Widget{}
	if err := c.Get(ctx, key, widget); err != nil {
		return err
	}
	widget.Spec.Image = "app:2"
	if err := c.Get(ctx, key, widget); err != nil {
		return err
	}
	return c.Update(ctx, widget)
}

// SpecBesideStatus sends both parts to the status writer.
func SpecBesideStatus(ctx context.Context, c client.Client, key client.ObjectKey) error {
	widget := &api.Widget{}
	if err := c.Get(ctx, key, widget); err != nil {
		return err
	}
	widget.Spec.Image = "app:2"
	widget.Status.Phase = "Ready"
	return c.Status().Update(ctx, widget)
}

// StatusAtCreate lets the answer to Create overwrite the status.
func StatusAtCreate(ctx context.Context, c client.Client, widget *api.Widget) error {
	widget.Status.Phase = "Ready"
	if err := c.Create(ctx, widget); err != nil {
		return err
	}
	return c.Status().Update(ctx, widget)
}

// StatusInCallback has CreateOrUpdate send a status.
func StatusInCallback(ctx context.Context, c client.Client, widget *api.Widget) error {
	_, err := controllerutil.CreateOrUpdate(ctx, c, widget, func() error {
		widget.Spec.Image = "app:2"
		widget.Status.Phase = "Ready"
		return nil
	})
	return err
}

// GettersCopy labels a map that is no part of the object.
func GettersCopy(ctx context.Context, c client.Client, object *unstructured.Unstructured) error {
	object.GetLabels()["ready"] = "true"
	return c.Update(ctx, object)
}

// Strategic sends a custom resource a strategic merge patch.
func Strategic(ctx context.Context, c client.Client, widget *api.Widget) error {
	base := widget.DeepCopy()
	widget.Spec.Image = "app:2"
	return c.Patch(ctx, widget, client.StrategicMergeFrom(base))
}

// OnlyMetadata updates an object of which it has only the metadata.
func OnlyMetadata(ctx context.Context, c client.Client, object *metav1.PartialObjectMetadata) error {
	object.Labels = map[string]string{"ready": "true"}
	return c.Update(ctx, object)
}

// LabelThroughDeploymentStatus labels a kind whose status keeps the stored labels.
func LabelThroughDeploymentStatus(ctx context.Context, c client.Client, key client.ObjectKey) error {
	deployment := &appsv1.Deployment{}
	if err := c.Get(ctx, key, deployment); err != nil {
		return err
	}
	deployment.Labels = map[string]string{"ready": "true"}
	return c.Status().Update(ctx, deployment)
}
