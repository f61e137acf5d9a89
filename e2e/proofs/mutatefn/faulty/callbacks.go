package faulty

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Rebinds points its variable at the desired ConfigMap.
func Rebinds(ctx context.Context, c client.Client, widget *api.Widget) error {
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, c, config, func() error {
		config = &corev1.ConfigMap{ObjectMeta: config.ObjectMeta, Data: map[string]string{"image": widget.Spec.Image}}
		return nil
	})
	return err
}

// Job suspends its Job while the Widget is on the second node.
func Job(ctx context.Context, c client.Client, widget *api.Widget) error {
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Name}}
	job.Spec.Template.Spec = corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "app", Image: "app:1"}}}
	job.Spec.Suspend = new(widget.Spec.Node == "node-2")
	_, err := controllerutil.CreateOrUpdate(ctx, c, job, func() error { return nil })
	return err
}
