package sound

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ByIndex changes the containers themselves.
func ByIndex(ctx context.Context, c client.Client, pod *corev1.Pod) error {
	for i := range pod.Spec.Containers {
		pod.Spec.Containers[i].Image = "app:2"
	}
	return c.Update(ctx, pod)
}

// SetLabels gives the changed map back to the object.
func SetLabels(ctx context.Context, c client.Client, object *unstructured.Unstructured) error {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{"ready": "true"}))
	return c.Update(ctx, object)
}

// PatchMetadata patches an object of which it has only the metadata.
func PatchMetadata(ctx context.Context, c client.Client, object *metav1.PartialObjectMetadata) error {
	base := object.DeepCopy()
	object.Labels = map[string]string{"ready": "true"}
	return c.Patch(ctx, object, client.MergeFrom(base))
}

// LabelDeployment sends the label to the main resource.
func LabelDeployment(ctx context.Context, c client.Client, key client.ObjectKey) error {
	deployment := &appsv1.Deployment{}
	if err := c.Get(ctx, key, deployment); err != nil {
		return err
	}
	deployment.Labels = map[string]string{"ready": "true"}
	return c.Update(ctx, deployment)
}
