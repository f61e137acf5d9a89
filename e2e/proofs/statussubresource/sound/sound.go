// Package sound stores the status with the whole object.
package sound

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/proofs/statussubresource/faulty"
)

// Update writes the main resource.
func Update(ctx context.Context, c client.Client, p *faulty.Parcel) error {
	p.Status.Stage = "Shipped"
	return c.Update(ctx, p)
}
