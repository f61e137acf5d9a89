package sound

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Config assigns the field in the callback.
func Config(ctx context.Context, c client.Client, widget *api.Widget) error {
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, c, config, func() error {
		config.Data = map[string]string{"image": widget.Spec.Image}
		return nil
	})
	return err
}

// Job sets in the callback the one field that can change.
func Job(ctx context.Context, c client.Client, widget *api.Widget) error {
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Name}}
	job.Spec.Template.Spec = corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "app", Image: "app:1"}}}
	_, err := controllerutil.CreateOrUpdate(ctx, c, job, func() error {
		job.Spec.Suspend = new(widget.Spec.Node == "node-2")
		return nil
	})
	return err
}
