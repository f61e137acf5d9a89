// Package wrapped holds retries on an apimachinery that does not unwrap errors.
package wrapped

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func wrapsInside(ctx context.Context, c client.Client, key client.ObjectKey) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node := &corev1.Node{}
		if err := c.Get(ctx, key, node); err != nil {
			return err
		}
		if err := c.Update(ctx, node); err != nil { // warning brokenretry "before v0.19"
			return fmt.Errorf("update: %w", err)
		}
		return nil
	})
}

func wrapsOnlyTheRead(ctx context.Context, c client.Client, key client.ObjectKey) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node := &corev1.Node{}
		if err := c.Get(ctx, key, node); err != nil {
			return fmt.Errorf("get: %w", err)
		}
		return c.Update(ctx, node)
	})
}
