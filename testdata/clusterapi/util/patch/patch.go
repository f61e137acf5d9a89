// Package patch has the signatures of Cluster API's patch helper, which spares the fixtures that module's dependencies.
package patch

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

type Helper struct{}

func NewHelper(client.Object, client.Client) (*Helper, error) { return &Helper{}, nil }

func (*Helper) Patch(context.Context, client.Object) error { return nil }
