// Package sound sends patches whose base predates the change.
package sound

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// ThroughHelper hands the helper a copy from before the change.
func ThroughHelper(ctx context.Context, c client.Client, widget *api.Widget) error {
	base := widget.DeepCopy()
	widget.Spec.Image = "app:2"
	return save(ctx, c, base, widget)
}

func save(ctx context.Context, c client.Client, base, widget *api.Widget) error {
	return c.Patch(ctx, widget, client.MergeFrom(base))
}

// ChangedCopy uses the original as the base, and changes a copy.
func ChangedCopy(ctx context.Context, c client.Client, widget *api.Widget) error {
	changed := widget.DeepCopy()
	changed.Spec.Image = "app:2"
	return c.Patch(ctx, changed, client.MergeFrom(widget))
}
