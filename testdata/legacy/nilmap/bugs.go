package nilmap

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This apimachinery has a setter for annotations, and none for labels.
func built(name string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}
	pod.Labels["app"] = name      // error nilmap "without Labels"
	pod.Annotations["app"] = name // error nilmap "without Annotations"
	return pod
}
