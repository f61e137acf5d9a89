// Package stalewrite proves the rule of that name.
package stalewrite

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/stalewrite/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/stalewrite/sound"
)

type (
	writer = func(*cluster.Sandbox, *corev1.Pod) error
	fault  = proof.Fault[writer, outcome]
)

var (
	statusRefused = outcome{Answers: []int{200, 409}, Image: "app:2", Phase: corev1.PodPending}
	bothStored    = outcome{Answers: []int{200, 200}, Image: "app:2", Phase: corev1.PodRunning}
)

// Cases needs no other writer: the code's first write outdates its own copy.
var Cases = []proof.Case{
	fault{
		Name: "result dropped", Reported: "SpecThenStatus", Says: "old resourceVersion",
		Faulty: using(faulty.SpecThenStatus, clientset), Scenario: writeTwice, Harm: statusRefused, Cure: bothStored,
	},
	fault{
		Name: "result dropped with a change pending", Reported: "PendingStatus", Says: "old resourceVersion",
		Faulty: using(faulty.PendingStatus, clientset), Scenario: writeTwice, Harm: statusRefused, Cure: bothStored,
	},
	fault{
		Name: "first error only logged", Reported: "CarriesOn", Says: "old resourceVersion",
		Faulty: using(faulty.CarriesOn, clientset), Remedy: using(sound.CarriesOn, clientset),
		Scenario: writeTwice,
		Harm:     outcome{Answers: []int{200, 409}, Image: "app:1", Phase: corev1.PodRunning}, Cure: bothStored,
	},
	fault{
		Name: "throwaway copy", Reported: "ThrowawayCopy", Says: "old resourceVersion",
		Faulty:   using(faulty.ThrowawayCopy, runtimeClient),
		Scenario: writeTwice, Harm: statusRefused, Cure: bothStored,
	},
	proof.Fault[writer, stamped]{
		Name: "what a webhook added to the first write", Reported: "SpecThenStatus", Says: "old resourceVersion",
		Faulty: using(faulty.SpecThenStatus, clientset), Scenario: writeTwiceWithWebhook,
		Harm: stamped{Writes: statusRefused, StampKept: true}, Cure: stamped{Writes: bothStored, StampKept: true},
	},
	fault{
		Name: "whole object as a patch", Reported: "WholeObject", Says: "old resourceVersion",
		Faulty: using(faulty.WholeObject, clientset), Remedy: using(sound.WholeObject, clientset), Scenario: writeTwice, Harm: statusRefused, Cure: bothStored,
	},
	fault{
		Name: "copy that a helper writes", Reported: "CopyInHelper", Says: "old resourceVersion",
		Faulty: using(faulty.CopyInHelper, runtimeClient), Remedy: using(sound.OneObject, runtimeClient), Scenario: writeTwice, Harm: statusRefused, Cure: bothStored,
	},
}

func clientset(s *cluster.Sandbox) kubernetes.Interface { return s.Clientset }
func runtimeClient(s *cluster.Sandbox) client.Client    { return s.Client }

func using[Client any](write func(context.Context, Client, *corev1.Pod) error, clientOf func(*cluster.Sandbox) Client) writer {
	return func(s *cluster.Sandbox, pod *corev1.Pod) error { return write(s.Context(), clientOf(s), pod) }
}
