// Package sound fills in a Widget's child inside the callback.
package sound

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Service starts from a name, and sets only the fields that it owns.
func Service(ctx context.Context, c client.Client, widget *api.Widget) error {
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, c, service, func() error {
		service.Spec.Selector = map[string]string{"node": widget.Spec.Node}
		service.Spec.Ports = []corev1.ServicePort{{Port: 80}}
		return controllerutil.SetControllerReference(widget, service, c.Scheme())
	})
	return err
}
