// Package finalizerorder proves the rule of that name.
package finalizerorder

import (
	"context"
	"errors"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/finalizerorder/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/finalizerorder/sound"
)

type (
	destroy    = func(context.Context) error
	reconciler = func(client.Client, destroy) reconcile.Reconciler
)

// Cases delete a Widget whose controller runs in a manager.
var Cases = []proof.Case{
	proof.Fault[reconciler, aftermath]{
		Name: "removed before the clean-up", Reported: "RemovedFirst.Reconcile", Says: "never retried",
		Faulty: func(c client.Client, d destroy) reconcile.Reconciler {
			return faulty.RemovedFirst{Client: c, Destroy: d}
		},
		Remedy:   func(c client.Client, d destroy) reconcile.Reconciler { return sound.InOrder{Client: c, Destroy: d} },
		Scenario: alone, Harm: aftermath{}, Cure: aftermath{CleanedUp: true},
	},
	proof.Fault[reconciler, aftermath]{
		Name: "failure returned too late", Reported: "Collected.Reconcile", Says: "never retried",
		Faulty:   func(c client.Client, d destroy) reconcile.Reconciler { return faulty.Collected{Client: c, Destroy: d} },
		Remedy:   func(c client.Client, d destroy) reconcile.Reconciler { return sound.InOrder{Client: c, Destroy: d} },
		Scenario: alone, Harm: aftermath{}, Cure: aftermath{CleanedUp: true},
	},
	proof.Fault[reconciler, aftermath]{
		Name: "list cleared", Reported: "Cleared.Reconcile", Says: "other controllers",
		Faulty:   func(c client.Client, d destroy) reconcile.Reconciler { return faulty.Cleared{Client: c, Destroy: d} },
		Remedy:   func(c client.Client, d destroy) reconcile.Reconciler { return sound.InOrder{Client: c, Destroy: d} },
		Scenario: withAnother, Harm: aftermath{}, Cure: aftermath{CleanedUp: true, Terminating: true},
	},
	proof.Fault[reconciler, aftermath]{
		Name: "added again", Reported: "ComesBack.Reconcile", Says: "stays Terminating",
		Faulty:   func(c client.Client, d destroy) reconcile.Reconciler { return faulty.ComesBack{Client: c, Destroy: d} },
		Remedy:   func(c client.Client, d destroy) reconcile.Reconciler { return sound.InOrder{Client: c, Destroy: d} },
		Scenario: alone, Harm: aftermath{Terminating: true}, Cure: aftermath{CleanedUp: true},
	},
	proof.Fault[reconciler, aftermath]{
		Name: "added before the test", Reported: "AddedFirst.Reconcile", Says: "422",
		Faulty:   func(c client.Client, d destroy) reconcile.Reconciler { return faulty.AddedFirst{Client: c, Destroy: d} },
		Scenario: withAnother, Harm: aftermath{Terminating: true, KeepsFailing: true}, Cure: aftermath{Terminating: true},
	},
	proof.Fault[reconciler, aftermath]{
		Name: "lookup before the test", Reported: "LookedUp.Reconcile", Says: "stays Terminating",
		Faulty:   func(c client.Client, d destroy) reconcile.Reconciler { return faulty.LookedUp{Client: c, Destroy: d} },
		Scenario: alone, Harm: aftermath{Terminating: true, KeepsFailing: true}, Cure: aftermath{},
	},
}

type aftermath struct{ CleanedUp, Terminating, KeepsFailing bool }

func alone(s *cluster.Sandbox, code reconciler) aftermath { return deletion(s, code, faulty.Finalizer) }

func withAnother(s *cluster.Sandbox, code reconciler) aftermath {
	return deletion(s, code, faulty.Finalizer, "example.com/other")
}

// deletion has a clean-up that fails the first time, and no Secret.
func deletion(s *cluster.Sandbox, code reconciler, finalizers ...string) aftermath {
	const manyPasses = 20
	w := &api.Widget{ObjectMeta: s.Meta("widget")}
	w.Finalizers = finalizers
	cluster.Delete(s, cluster.Create(s, w))
	var attempts atomic.Int32
	manager := cluster.ManageReconciler(s, func(c client.Client) reconcile.Reconciler {
		return code(c, func(context.Context) error {
			if attempts.Add(1) == 1 {
				return errors.New("the provider is busy")
			}
			return nil
		})
	})
	rests := manager.Rests(w, manyPasses)
	return aftermath{CleanedUp: attempts.Load() > 1, Terminating: cluster.Exists(s, w), KeepsFailing: !rests}
}
