package patchlock

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

func byKey(code func(context.Context, client.Client, client.ObjectKey) error) writer {
	return func(s *cluster.Sandbox, obj client.Object) {
		s.Must(code(s.Context(), s.Client, client.ObjectKeyFromObject(obj)))
	}
}

func withObject(code func(context.Context, client.Client, client.Object) error) writer {
	return func(s *cluster.Sandbox, obj client.Object) {
		s.Must(code(s.Context(), s.Client, obj.DeepCopyObject().(client.Object)))
	}
}
