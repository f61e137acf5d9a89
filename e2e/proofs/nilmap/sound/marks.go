// Package sound stores into a map that the server always fills.
package sound

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// LabelNamespace relies on the label that holds the name.
func LabelNamespace(ctx context.Context, c client.Client, key client.ObjectKey) error {
	var namespace corev1.Namespace
	if err := c.Get(ctx, key, &namespace); err != nil {
		return err
	}
	namespace.Labels["mark"] = "set"
	return c.Update(ctx, &namespace)
}
