// Package sound updates listed objects, and deals with conflicts.
package sound

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Schedule makes each reservation once, outside the retry.
func Schedule(ctx context.Context, c client.Client, namespace string, reserveNode func() string) error {
	var widgets api.WidgetList
	if err := c.List(ctx, &widgets, client.InNamespace(namespace)); err != nil {
		return err
	}
	for _, listed := range widgets.Items {
		if listed.Spec.Node != "" {
			continue
		}
		node := reserveNode()
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			var widget api.Widget
			if err := c.Get(ctx, client.ObjectKeyFromObject(&listed), &widget); err != nil {
				return client.IgnoreNotFound(err)
			}
			if widget.UID != listed.UID || widget.Spec.Node != "" {
				return nil
			}
			widget.Spec.Node = node
			return c.Update(ctx, &widget)
		})
		if err != nil {
			log.FromContext(ctx).Error(err, "cannot schedule", "widget", listed.Name)
		}
	}
	return nil
}

// Upgrader moves every Widget of a namespace to the new image.
type Upgrader struct{ client.Client }

// Reconcile expects a conflict, and returns it to the workqueue, which lists again.
func (u *Upgrader) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	widgets := &api.WidgetList{}
	if err := u.List(ctx, widgets, client.InNamespace(req.Namespace)); err != nil {
		return reconcile.Result{}, err
	}
	for _, widget := range widgets.Items {
		widget.Spec.Image = "app:2"
		if err := u.Update(ctx, &widget); apierrors.IsConflict(err) {
			return reconcile.Result{}, fmt.Errorf("%s has changed since the List: %w", widget.Name, err)
		} else if err != nil {
			return reconcile.Result{}, err
		}
	}
	return reconcile.Result{}, nil
}
