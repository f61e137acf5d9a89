// Package faulty lets the order of a map into the children that it updates.
package faulty

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Env gives the container a variable for each setting.
func Env(ctx context.Context, c client.Client, d *appsv1.Deployment, settings map[string]string) error {
	_, err := controllerutil.CreateOrUpdate(ctx, c, d, func() error {
		var env []corev1.EnvVar
		for name, value := range settings {
			env = append(env, corev1.EnvVar{Name: name, Value: value})
		}
		d.Spec.Template.Spec.Containers[0].Env = env
		return nil
	})
	return err
}

// Checksum is to restart the pods when a setting changes.
func Checksum(ctx context.Context, c client.Client, d *appsv1.Deployment, settings map[string]string) error {
	hash := sha256.New()
	for name, value := range settings {
		if _, err := io.WriteString(hash, name+"="+value); err != nil {
			return err
		}
	}
	base := client.MergeFrom(d.DeepCopy())
	d.Spec.Template.Annotations = map[string]string{"checksum": fmt.Sprintf("%x", hash.Sum(nil))}
	return c.Patch(ctx, d, base)
}

// Summary lists the settings in an annotation.
func Summary(ctx context.Context, c client.Client, d *appsv1.Deployment, settings map[string]string) error {
	names := ""
	for name := range settings {
		names += name + " "
	}
	d.Annotations = map[string]string{"settings": names}
	return c.Update(ctx, d)
}
