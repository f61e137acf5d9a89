package sound

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WholeObject sends all of the answer as a patch of the status.
func WholeObject(ctx context.Context, clientset kubernetes.Interface, pod *corev1.Pod) error {
	pods := clientset.CoreV1().Pods(pod.Namespace)
	pod.Spec.Containers[0].Image = "app:2"
	pod, err := pods.Update(ctx, pod, metav1.UpdateOptions{})
	if err != nil {
		return err
	}
	pod.Status.Phase = corev1.PodRunning
	body, err := json.Marshal(pod)
	if err != nil {
		return err
	}
	_, err = pods.Patch(ctx, pod.Name, types.MergePatchType, body, metav1.PatchOptions{}, "status")
	return err
}

// OneObject gives both writes the same Pod.
func OneObject(ctx context.Context, c client.Client, pod *corev1.Pod) error {
	pod.Spec.Containers[0].Image = "app:2"
	if err := c.Update(ctx, pod); err != nil {
		return err
	}
	pod.Status.Phase = corev1.PodRunning
	return c.Status().Update(ctx, pod)
}
