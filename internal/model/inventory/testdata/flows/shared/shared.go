package shared

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func Remove(ctx context.Context, c client.Client, obj client.Object) error {
	return c.Delete(ctx, obj) // needs agent delete nodes, delete pods, delete secrets elsewhere
}

func Unused(ctx context.Context, c client.Client) error { return c.Delete(ctx, &corev1.Namespace{}) }

type Step interface{ Run(context.Context) error }

type Drain struct{ client.Client }

func (d Drain) Run(ctx context.Context) error {
	return d.SubResource("eviction").Create(ctx, &corev1.Pod{}, nil) // needs agent create pods/eviction
}

type Expose struct{ Client client.Client }

func (e *Expose) Run(ctx context.Context) error {
	return e.Client.Create(ctx, &corev1.Service{}) // needs create services
}

func RunAll(ctx context.Context, steps ...Step) {
	for _, step := range steps {
		_ = step.Run(ctx)
	}
}
