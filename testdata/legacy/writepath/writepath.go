// Package writepath has the write path's bugs on clients from before options and client.Object.
package writepath

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func staleRetry(ctx context.Context, c client.Client, key client.ObjectKey) error {
	pod := &corev1.Pod{}
	if err := c.Get(ctx, key, pod); err != nil {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		pod.Status.Message = "seen"
		return c.Status().Update(ctx, pod) // warning brokenretry "same old version of pod"
	})
}

func wipedStatus(ctx context.Context, c client.Client, pod *corev1.Pod) error {
	pod.Status.Message = "seen"
	if err := c.Update(ctx, pod); err != nil { // error lostwrite "overwrites Status.Message"
		return err
	}
	return c.Status().Update(ctx, pod)
}

// A clientset as it was generated before contexts.
type pods interface {
	Get(name string, options metav1.GetOptions) (*corev1.Pod, error)
	Update(*corev1.Pod) (*corev1.Pod, error)
	UpdateStatus(*corev1.Pod) (*corev1.Pod, error)
}

func droppedResult(p pods, lister listers.PodNamespaceLister) error {
	pod, err := lister.Get("a")
	if err != nil {
		return err
	}
	pod = pod.DeepCopy()
	_, err = p.Update(pod) // warning stalewrite "not kept"
	if err != nil {
		return err
	}
	_, err = p.UpdateStatus(pod)
	return err
}

type archive interface {
	Update(*corev1.Pod) (*corev1.Pod, error)
}

func notAClient(a archive, pod *corev1.Pod) {
	_, _ = a.Update(pod)
	_, _ = a.Update(pod)
}

// No fix: this version of IsConflict would not see through %w either.
func hiddenConflict(ctx context.Context, c client.Client, key client.ObjectKey) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		pod := &corev1.Pod{}
		if err := c.Get(ctx, key, pod); err != nil {
			return err
		}
		pod.Status.Message = "seen"
		if err := c.Status().Update(ctx, pod); err != nil { // warning brokenretry "cannot see a conflict"
			return fmt.Errorf("update: %v", err)
		}
		return nil
	})
}
