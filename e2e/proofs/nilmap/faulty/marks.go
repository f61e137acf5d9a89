// Package faulty stores into maps that the server has left out.
package faulty

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Annotate makes the map before the Get.
func Annotate(ctx context.Context, c client.Client, key client.ObjectKey) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{}}}
	if err := c.Get(ctx, key, secret); err != nil {
		return err
	}
	secret.Annotations["mark"] = "set"
	return c.Update(ctx, secret)
}

// Label stores into the result of a getter.
func Label(ctx context.Context, c client.Client, key client.ObjectKey) error {
	var secret corev1.Secret
	if err := c.Get(ctx, key, &secret); err != nil {
		return err
	}
	labels := secret.GetLabels()
	labels["mark"] = "set"
	return c.Update(ctx, &secret)
}

// StringData stores into the map that the Secret was created with.
func StringData(ctx context.Context, c client.Client, key client.ObjectKey) error {
	var secret corev1.Secret
	if err := c.Get(ctx, key, &secret); err != nil {
		return err
	}
	secret.StringData["mark"] = "set"
	return c.Update(ctx, &secret)
}

// Upsert stores into the data of a Secret that does not exist yet.
func Upsert(ctx context.Context, c client.Client, key client.ObjectKey) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, c, secret, func() error {
		secret.Data["mark"] = []byte("set")
		return nil
	})
	return err
}

// AfterCreate makes the map before the Create.
func AfterCreate(ctx context.Context, c client.Client, key client.ObjectKey) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{}}}
	if err := c.Create(ctx, secret); err != nil {
		return err
	}
	secret.Labels["mark"] = "set"
	return c.Update(ctx, secret)
}
