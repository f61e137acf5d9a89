// Package faulty fills in a Widget's child before CreateOrUpdate, whose Get overwrites it.
package faulty

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// EmptyCallback keeps a ConfigMap with the Widget's image.
func EmptyCallback(ctx context.Context, c client.Client, widget *api.Widget) error {
	config := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Name},
		Data:       map[string]string{"image": widget.Spec.Image},
	}
	_, err := controllerutil.CreateOrUpdate(ctx, c, config, func() error { return nil })
	return err
}

// NilCallback does so with CreateOrPatch.
func NilCallback(ctx context.Context, c client.Client, widget *api.Widget) error {
	config := &corev1.ConfigMap{}
	config.Namespace, config.Name = widget.Namespace, widget.Name
	config.Data = map[string]string{"image": widget.Spec.Image}
	_, err := controllerutil.CreateOrPatch(ctx, c, config, nil)
	return err
}

// OwnerOnly also labels the ConfigMap with the Widget's node.
func OwnerOnly(ctx context.Context, c client.Client, widget *api.Widget) error {
	config := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: widget.Namespace,
			Name:      widget.Name,
			Labels:    map[string]string{"node": widget.Spec.Node},
		},
		Data: map[string]string{"image": widget.Spec.Image},
	}
	if _, err := controllerutil.CreateOrUpdate(ctx, c, config, func() error {
		return controllerutil.SetControllerReference(widget, config, c.Scheme())
	}); err != nil {
		return fmt.Errorf("reconciling the ConfigMap: %w", err)
	}
	return nil
}

// Constructor keeps a Service that selects the Widget's node.
func Constructor(ctx context.Context, c client.Client, widget *api.Widget) error {
	service := serviceFor(widget)
	_, err := controllerutil.CreateOrUpdate(ctx, c, service, func() error {
		return controllerutil.SetControllerReference(widget, service, c.Scheme())
	})
	return err
}

func serviceFor(widget *api.Widget) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Name},
		Spec: corev1.ServiceSpec{
			Selector: map[string]string{"node": widget.Spec.Node},
			Ports:    []corev1.ServicePort{{Port: 80}},
		},
	}
}
