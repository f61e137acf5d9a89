// Package listupdate proves the rule of that name.
package listupdate

import (
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/listupdate/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/listupdate/sound"
)

// Cases has another writer act between the List and the first write.
var Cases = []proof.Case{
	proof.Fault[upgrade, tally]{
		Name: "error logged", Reported: "UpgradeImages", Says: "not passed on",
		Faulty: upgradeWidgets, Scenario: widgets.tenOfFortyTouched,
		Harm: tally{Done: 30, Conflicts: 10, TouchesKept: 10},
		Cure: tally{Done: 40, Conflicts: 1, TouchesKept: 10},
	},
	proof.Fault[upgrade, tally]{
		Name: "typed clientset", Reported: "UpgradeConfigs", Says: "not passed on",
		Faulty: upgradeConfigs, Scenario: configs.tenOfFortyTouched,
		Harm: tally{Done: 30, Conflicts: 10, TouchesKept: 10},
		Cure: tally{Done: 40, Conflicts: 1, TouchesKept: 10},
	},
	proof.Fault[upgrade, fates]{
		Name: "widgets that must be left alone", Reported: "UpgradeImages", Says: "not passed on",
		Faulty: upgradeWidgets, Scenario: widgets.someNoLongerQualify,
		Harm: onlyUntouchedUpgraded, Cure: touchedUpgradedToo,
	},
	proof.Fault[upgrade, fates]{
		Name: "config maps that must be left alone", Reported: "UpgradeConfigs", Says: "not passed on",
		Faulty: upgradeConfigs, Scenario: configs.someNoLongerQualify,
		Harm: onlyUntouchedUpgraded, Cure: touchedUpgradedToo,
	},
	proof.Fault[func(client.Client, string) manager.Runnable, tally]{
		Name: "status error returned by a Runnable", Reported: "Shutdown.Start", Says: "does not run again",
		Faulty: func(c client.Client, namespace string) manager.Runnable {
			return &faulty.Shutdown{Client: c, Namespace: namespace}
		},
		Scenario: orphanAll,
		Harm:     tally{Done: 0, Conflicts: 1, TouchesKept: 10, Failed: true},
		Cure:     tally{Done: 40, Conflicts: 1, TouchesKept: 10},
	},
	proof.Fault[scheduler, schedule]{
		Name: "effect that must not repeat", Reported: "Schedule", Says: "not passed on",
		Faulty: faulty.Schedule, Remedy: sound.Schedule, Scenario: scheduleAll,
		Harm: schedule{Tally: tally{Done: 30, Conflicts: 10, TouchesKept: 10}, Reservations: 40},
		Cure: schedule{Tally: tally{Done: 40, Conflicts: 1, TouchesKept: 10}, Reservations: 40},
	},
	proof.Quiet[cluster.Controller, tally]{
		Name:     "conflict expected and returned by Reconcile",
		Code:     func(c client.Client) reconcile.Reconciler { return &sound.Upgrader{Client: c} },
		Scenario: reconcileAll,
		Want:     tally{Done: 40, Conflicts: 1, TouchesKept: 10},
	},
}

var (
	onlyUntouchedUpgraded = fates{
		Touched: "app:1", Untouched: "app:2", Counted: 1,
		Deleted: "", Recreated: "app:1", Pinned: "app:pinned", Relabelled: "app:1",
	}
	touchedUpgradedToo = fates{
		Touched: "app:2", Untouched: "app:2", Counted: 2,
		Deleted: "", Recreated: "app:1", Pinned: "app:pinned", Relabelled: "app:1",
	}
)

func upgradeWidgets(s *cluster.Sandbox) (int, error) {
	return faulty.UpgradeImages(s.Context(), s.Client, s.Namespace)
}

func upgradeConfigs(s *cluster.Sandbox) (int, error) {
	return faulty.UpgradeConfigs(s.Context(), s.Clientset, s.Namespace)
}
