// Package sound has the remedies.
package sound

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// CopiedKind spells the kind out.
func CopiedKind(ctx context.Context, c kubernetes.Interface, namespace, name string) error {
	pod, err := c.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	owner := metav1.OwnerReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: []metav1.OwnerReference{owner}}}
	_, err = c.CoreV1().ConfigMaps(namespace).Create(ctx, settings, metav1.CreateOptions{})
	return err
}
