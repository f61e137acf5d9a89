// Package faulty has retries that cannot work.
package faulty

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// NoRead reads once, before the retry, and so sends the same stale Widget every time.
func NoRead(ctx context.Context, c client.Client, known *api.Widget) error {
	widget := &api.Widget{}
	if err := c.Get(ctx, client.ObjectKeyFromObject(known), widget); err != nil {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		widget.Spec.Image = "app:2"
		return c.Update(ctx, widget)
	})
}

// NoReadChangeOutside never reads, and a Get alone would wipe its change.
func NoReadChangeOutside(ctx context.Context, c client.Client, widget *api.Widget) error {
	widget.Spec.Image = "app:2"
	return retry.OnError(retry.DefaultRetry, apierrors.IsConflict, func() error {
		return c.Update(ctx, widget)
	})
}

// NoReadChangeBefore both reads and changes before the retry.
func NoReadChangeBefore(ctx context.Context, c client.Client, known *api.Widget) error {
	widget := &api.Widget{}
	if err := c.Get(ctx, client.ObjectKeyFromObject(known), widget); err != nil {
		return err
	}
	widget.Spec.Image = "app:2"
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		return c.Update(ctx, widget)
	})
}

// WritesOld reads a fresh Widget and writes the old one.
func WritesOld(ctx context.Context, c client.Client, widget *api.Widget) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		latest := &api.Widget{}
		if err := c.Get(ctx, client.ObjectKeyFromObject(widget), latest); err != nil {
			return err
		}
		latest.Spec.Image = "app:2"
		return c.Update(ctx, widget)
	})
}

// Wiped makes its change outside, where the Get overwrites it.
func Wiped(ctx context.Context, c client.Client, widget *api.Widget) error {
	widget.Spec.Image = "app:2"
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if err := c.Get(ctx, client.ObjectKeyFromObject(widget), widget); err != nil {
			return err
		}
		return c.Update(ctx, widget)
	})
}

// Flattened hides the conflict in a string.
func Flattened(ctx context.Context, c client.Client, widget *api.Widget) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if err := c.Get(ctx, client.ObjectKeyFromObject(widget), widget); err != nil {
			return err
		}
		widget.Spec.Image = "app:2"
		if err := c.Update(ctx, widget); err != nil {
			return fmt.Errorf("updating %s: %v", widget.Name, err) //nolint:errorlint // the fault under proof
		}
		return nil
	})
}

// ErrorText keeps only the text of the conflict.
func ErrorText(ctx context.Context, c client.Client, widget *api.Widget) error {
	key := client.ObjectKeyFromObject(widget)
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var latest api.Widget
		if err := c.Get(ctx, key, &latest); err != nil {
			return err
		}
		latest.Spec.Image = "app:2"
		if err := c.Update(ctx, &latest); err != nil {
			return fmt.Errorf("updating %s: %s", key, err.Error())
		}
		return nil
	})
}

// Aggregated hides the conflict in an aggregate, which errors.As cannot open.
func Aggregated(ctx context.Context, c client.Client, widget *api.Widget) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var errs []error
		if err := c.Get(ctx, client.ObjectKeyFromObject(widget), widget); err != nil {
			return err
		}
		widget.Spec.Image = "app:2"
		if err := c.Update(ctx, widget); err != nil {
			errs = append(errs, err)
		}
		return utilerrors.NewAggregate(errs)
	})
}

// Replaced reads after a failed write, and returns the result of the read.
func Replaced(ctx context.Context, c client.Client, widget *api.Widget) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		widget.Spec.Image = "app:2"
		err := c.Update(ctx, widget)
		if err != nil {
			err = c.Get(ctx, client.ObjectKeyFromObject(widget), widget)
		}
		return err
	})
}

// NoReadTyped reads once, before the retry, with a typed clientset.
func NoReadTyped(ctx context.Context, clientset kubernetes.Interface, namespace, name string) error {
	pod, err := clientset.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		pod.Spec.Containers[0].Image = "app:2"
		_, err := clientset.CoreV1().Pods(namespace).Update(ctx, pod, metav1.UpdateOptions{})
		return err
	})
}

// Claim decides before the retry, so a Get alone would let it take a Widget that another node has claimed since.
func Claim(ctx context.Context, c client.Client, key client.ObjectKey, node string) error {
	widget := &api.Widget{}
	if err := c.Get(ctx, key, widget); err != nil {
		return err
	}
	if widget.Spec.Node != "" {
		return nil
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		widget.Spec.Node = node
		return c.Update(ctx, widget)
	})
}
