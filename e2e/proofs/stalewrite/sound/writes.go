// Package sound carries the version of its first write into its second.
package sound

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// CarriesOn goes on with the returned Pod, which it has only if the write succeeded.
func CarriesOn(ctx context.Context, clientset kubernetes.Interface, pod *corev1.Pod) error {
	pods := clientset.CoreV1().Pods(pod.Namespace)
	pod.Status.Phase = corev1.PodRunning
	if updated, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{}); err != nil {
		log.FromContext(ctx).Error(err, "cannot set the phase", "pod", pod.Name)
	} else {
		pod = updated
	}
	pod.Spec.Containers[0].Image = "app:2"
	_, err := pods.Update(ctx, pod, metav1.UpdateOptions{})
	return err
}
