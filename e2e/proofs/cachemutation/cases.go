// Package cachemutation proves the rule of that name.
package cachemutation

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/cachemutation/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/cachemutation/sound"
)

type (
	action             = func(*fixture) error
	fault[Outcome any] = proof.Fault[action, Outcome]
)

var (
	neverStored = retried{Answers: []int{503}, Image: "app:1"}
	stored      = retried{Answers: []int{503, 200}, Image: "app:2"}

	corrupted = published{Published: []string{"image"}, Cached: []string{"image"}, Stored: []string{"image", "password"}}
	intact    = published{Published: []string{"image"}, Cached: []string{"image", "password"}, Stored: []string{"image", "password"}}
)

// Cases runs a real informer, and compares its cache with the server.
var Cases = []proof.Case{
	fault[retried]{
		Name: "lister hides a failed write", Reported: "Controller.Upgrade", Says: "informer's cache",
		Faulty:   func(f *fixture) error { return f.controller.Upgrade(f.Context(), f.Namespace, configName) },
		Scenario: firstWriteFails, Harm: neverStored, Cure: stored,
	},
	fault[retried]{
		Name: "listed items hide a failed write", Reported: "Controller.UpgradeAll", Says: "informer's cache",
		Faulty:   func(f *fixture) error { return f.controller.UpgradeAll(f.Context(), f.Namespace) },
		Scenario: firstWriteFails, Harm: neverStored, Cure: stored,
	},
	fault[published]{
		Name: "informer store", Reported: "Controller.PublishFromStore", Says: "informer's cache",
		Faulty:   func(f *fixture) error { return f.controller.PublishFromStore(f.Namespace + "/" + configName) },
		Scenario: publish, Harm: corrupted, Cure: intact,
	},
	fault[published]{
		Name: "helper", Reported: "Controller.PublishThroughHelper", Says: "informer's cache",
		Faulty:   func(f *fixture) error { return f.controller.PublishThroughHelper(f.Namespace, configName) },
		Scenario: publish, Harm: corrupted, Cure: intact,
	},
	fault[published]{
		Name: "shallow copy", Reported: "Controller.PublishShallowCopy", Says: "informer's cache",
		Faulty:   func(f *fixture) error { return f.controller.PublishShallowCopy(f.Namespace, configName) },
		Scenario: publish, Harm: corrupted, Cure: intact,
	},
	fault[published]{
		Name: "event handler", Reported: "Controller.PublishOnAdd", Says: "informer's cache",
		Faulty: func(f *fixture) error {
			_, err := f.controller.PublishOnAdd(f.informer)
			return err
		},
		Remedy: func(f *fixture) error {
			_, err := sound.PublishOnAdd(f.informer, f.controller.Publish)
			return err
		},
		Scenario: publish, Harm: corrupted, Cure: intact,
	},
	proof.Fault[func(*faulty.Controller, string, string) (*corev1.ConfigMap, error), names]{
		Name: "setter", Reported: "Controller.Template", Says: "informer's cache",
		Faulty: (*faulty.Controller).Template, Scenario: useAsTemplate,
		Harm: names{Returned: "config-copy", Cached: "config-copy"},
		Cure: names{Returned: "config-copy", Cached: "config"},
	},
	proof.Fault[lister, []string]{
		Name: "uncopied read", Reported: "Uncopied", Says: "informer's cache",
		Faulty: faulty.Uncopied, Remedy: sound.Uncopied, Scenario: listOnce, Harm: corrupted.Cached, Cure: intact.Cached,
	},
	proof.Fault[filter, []string]{
		Name: "predicate", Reported: "Predicate", Says: "informer's cache",
		Faulty: faulty.Predicate, Remedy: sound.Predicate, Scenario: watchOnce, Harm: corrupted.Cached, Cure: intact.Cached,
	},
}
