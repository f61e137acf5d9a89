package faulty

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Loop tries five times with one version.
func Loop(ctx context.Context, c client.Client, widget *api.Widget) (err error) {
	widget.Spec.Image = "app:2"
	for range 5 {
		if err = c.Update(ctx, widget); !apierrors.IsConflict(err) {
			break
		}
	}
	return err
}

// Poll does so with a back-off.
func Poll(ctx context.Context, c client.Client, widget *api.Widget) error {
	widget.Spec.Image = "app:2"
	return wait.ExponentialBackoff(retry.DefaultRetry, func() (bool, error) {
		err := c.Update(ctx, widget)
		if apierrors.IsConflict(err) {
			return false, nil
		}
		return true, err
	})
}

// WipedAfterConflict reads over its change, and tries again without it.
func WipedAfterConflict(ctx context.Context, c client.Client, widget *api.Widget) error {
	widget.Spec.Image = "app:2"
	if err := c.Update(ctx, widget); !apierrors.IsConflict(err) {
		return err
	}
	if err := c.Get(ctx, client.ObjectKeyFromObject(widget), widget); err != nil {
		return err
	}
	return c.Update(ctx, widget)
}

// WholeObject sends the old version in the body of a merge patch.
func WholeObject(ctx context.Context, c client.Client, widget *api.Widget) error {
	key, stored := client.ObjectKeyFromObject(widget), &api.Widget{}
	if err := c.Get(ctx, key, stored); err != nil {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		stored.Spec.Image = "app:2"
		return c.Patch(ctx, stored, client.Merge)
	})
}

// OldBase reads in each attempt, but locks its patch on a copy from before.
func OldBase(ctx context.Context, c client.Client, widget *api.Widget) error {
	base := widget.DeepCopy()
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if err := c.Get(ctx, client.ObjectKeyFromObject(widget), widget); err != nil {
			return err
		}
		widget.Spec.Image = "app:2"
		return c.Patch(ctx, widget, client.MergeFromWithOptions(base, client.MergeFromWithOptimisticLock{}))
	})
}
