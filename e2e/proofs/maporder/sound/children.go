// Package sound ranges over maps, and keeps their order out of what it updates.
package sound

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Checksum hashes the JSON of the settings, which has their keys in order.
func Checksum(ctx context.Context, c client.Client, d *appsv1.Deployment, settings map[string]string) error {
	encoded, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	base := client.MergeFrom(d.DeepCopy())
	d.Spec.Template.Annotations = map[string]string{"checksum": fmt.Sprintf("%x", sha256.Sum256(encoded))}
	return c.Patch(ctx, d, base)
}

// MissingArgs adds the settings that the stored container lacks.
func MissingArgs(ctx context.Context, c client.Client, d *appsv1.Deployment, settings map[string]string) error {
	container := &d.Spec.Template.Spec.Containers[0]
	for name := range settings {
		if !slices.Contains(container.Args, name) {
			container.Args = append(container.Args, name)
		}
	}
	return c.Update(ctx, d)
}
