// Package sound has retries that work.
package sound

import (
	"context"

	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// ReadChangeWrite does all three inside the retry, and returns the write's error as it is.
func ReadChangeWrite(ctx context.Context, c client.Client, widget *api.Widget) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if err := c.Get(ctx, client.ObjectKeyFromObject(widget), widget); err != nil {
			return err
		}
		widget.Spec.Image = "app:2"
		return c.Update(ctx, widget)
	})
}

// ReadAfterFailure reads only after a failed write, and still returns the write's error.
func ReadAfterFailure(ctx context.Context, c client.Client, widget *api.Widget) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		widget.Spec.Image = "app:2"
		updateErr := c.Update(ctx, widget)
		if updateErr != nil {
			if err := c.Get(ctx, client.ObjectKeyFromObject(widget), widget); err != nil {
				return err
			}
		}
		return updateErr
	})
}

// Claim decides anew on each attempt.
func Claim(ctx context.Context, c client.Client, key client.ObjectKey, node string) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var widget api.Widget
		if err := c.Get(ctx, key, &widget); err != nil || widget.Spec.Node != "" {
			return err
		}
		widget.Spec.Node = node
		return c.Update(ctx, &widget)
	})
}
