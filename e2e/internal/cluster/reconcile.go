package cluster

import (
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A Controller makes a reconciler that uses the given client.
type Controller func(client.Client) reconcile.Reconciler

// Reconcile runs the controller on obj, and again after each error, as a workqueue would.
func Reconcile(s *Sandbox, controller Controller, obj client.Object) {
	s.Helper()
	const maxAttempts = 5
	reconciler := controller(s.Client)
	var err error
	for range maxAttempts {
		if _, err = reconciler.Reconcile(s.Context(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(obj)}); err == nil {
			return
		}
	}
	s.Fatalf("still failing after %d attempts: %v", maxAttempts, err)
}
