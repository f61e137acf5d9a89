// Package patch has the signatures of Cluster API's patch helper, which spares the fixtures that module's dependencies.
package patch

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

type Helper struct{}

func NewHelper(client.Object, client.Client) (*Helper, error) { return &Helper{}, nil }

type WithStatusObservedGeneration struct{}

func (*Helper) Patch(context.Context, client.Object, ...any) error { return nil }
