// Package faulty conflicts with its own earlier write.
// Each function means to give a Pod a new image and the phase Running.
package faulty

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// SpecThenStatus drops the Pod that Update returns.
func SpecThenStatus(ctx context.Context, clientset kubernetes.Interface, pod *corev1.Pod) error {
	pods := clientset.CoreV1().Pods(pod.Namespace)
	pod.Spec.Containers[0].Image = "app:2"
	if _, err := pods.Update(ctx, pod, metav1.UpdateOptions{}); err != nil {
		return fmt.Errorf("updating %s: %w", pod.Name, err)
	}
	pod.Status.Phase = corev1.PodRunning
	_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// PendingStatus sets both first, so the Pod that Update returns lacks the status.
func PendingStatus(ctx context.Context, clientset kubernetes.Interface, pod *corev1.Pod) error {
	pod.Spec.Containers[0].Image = "app:2"
	pod.Status.Phase = corev1.PodRunning
	_, err := clientset.CoreV1().Pods(pod.Namespace).Update(ctx, pod, metav1.UpdateOptions{})
	if err != nil {
		return err
	}
	_, err = clientset.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// CarriesOn writes the spec even if the status write has failed.
func CarriesOn(ctx context.Context, clientset kubernetes.Interface, pod *corev1.Pod) error {
	pods := clientset.CoreV1().Pods(pod.Namespace)
	pod.Status.Phase = corev1.PodRunning
	if _, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{}); err != nil {
		log.FromContext(ctx).Error(err, "cannot set the phase", "pod", pod.Name)
	}
	pod.Spec.Containers[0].Image = "app:2"
	_, err := pods.Update(ctx, pod, metav1.UpdateOptions{})
	return err
}

// ThrowawayCopy writes a copy to keep the pending status, and so keeps the old version too.
func ThrowawayCopy(ctx context.Context, c client.Client, pod *corev1.Pod) error {
	pod.Spec.Containers[0].Image = "app:2"
	pod.Status.Phase = corev1.PodRunning
	if err := c.Update(ctx, pod.DeepCopy()); err != nil {
		return err
	}
	return c.Status().Update(ctx, pod)
}
