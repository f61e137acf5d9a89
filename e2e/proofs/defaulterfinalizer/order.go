package defaulterfinalizer

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

// An operator is a defaulter, a controller or both.
type operator struct {
	defaulter  admission.Defaulter[*api.Widget]
	controller cluster.Controller
}

// byOrder has the finalizers of three Widgets. Another webhook hands two of them
// to a foreign controller: one before our defaulter runs, and one after.
type byOrder struct{ HandedOverEarlier, HandedOverLater, Kept []string }

func handOver(s *cluster.Sandbox, op operator) byOrder {
	s.Install("a", defaulting(delegator{"earlier"}), "widgets")
	if op.defaulter != nil {
		s.Install("b", defaulting(op.defaulter), "widgets")
	}
	s.Install("c", defaulting(delegator{"later"}), "widgets")

	finalizersOf := func(name string) []string {
		widget := cluster.Create(s, &api.Widget{ObjectMeta: s.Meta(name)})
		// A watch predicate would keep foreign Widgets from the controller, so nobody removes their finalizer.
		if op.controller != nil && widget.Spec.ManagedBy == "" {
			cluster.Reconcile(s, op.controller, widget)
		}
		return cluster.Stored(s, widget).Finalizers
	}
	return byOrder{HandedOverEarlier: finalizersOf("earlier"), HandedOverLater: finalizersOf("later"), Kept: finalizersOf("kept")}
}

// A delegator hands the Widget of one name to a foreign controller.
type delegator struct{ name string }

func (d delegator) Default(_ context.Context, widget *api.Widget) error {
	if widget.Name == d.name {
		widget.Spec.ManagedBy = "example.org/dispatcher"
	}
	return nil
}

func defaulting(defaulter admission.Defaulter[*api.Widget]) cluster.Webhook {
	return cluster.Webhook{Handler: admission.WithDefaulter(api.Scheme, defaulter)}
}
