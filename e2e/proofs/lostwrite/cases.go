// Package lostwrite proves the rule of that name.
package lostwrite

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/lostwrite/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/lostwrite/sound"
)

type (
	writer[T client.Object] = func(context.Context, client.Client, T) error
	fault                   = proof.Fault[writer[*api.Widget], stored]
)

var (
	statusLost = stored{Image: "app:2"}
	specLost   = stored{Image: "app:1", Phase: "Ready"}
	bothStored = stored{Image: "app:2", Phase: "Ready"}
)

// Cases needs no other writer. Most scenarios fail if any call does.
var Cases = []proof.Case{
	fault{
		Name: "status wiped by Update", Reported: "WipedByUpdate", Says: "overwrites Status.Phase",
		Faulty: faulty.WipedByUpdate, Scenario: writeWidget, Harm: statusLost, Cure: bothStored,
	},
	fault{
		Name: "status wiped by Patch", Reported: "WipedByPatch", Says: "overwrites Status.Phase",
		Faulty: faulty.WipedByPatch, Scenario: writeWidget, Harm: statusLost, Cure: bothStored,
	},
	fault{
		Name: "status wiped by Get", Reported: "WipedByGet", Says: "overwrites Status.Phase",
		Faulty: faulty.WipedByGet, Scenario: writeWidget,
		Harm: stored{Image: "app:1"}, Cure: stored{Image: "app:1", Phase: "Ready"},
	},
	fault{
		Name: "spec wiped by the status write", Reported: "SpecWiped", Says: "overwrites Spec.Image",
		Faulty: faulty.SpecWiped, Scenario: writeWidget, Harm: specLost, Cure: bothStored,
	},
	fault{
		Name: "spec through the status writer", Reported: "SpecThroughStatus", Says: "ignores Spec.Image",
		Faulty: byKey(faulty.SpecThroughStatus), Remedy: sound.SpecThroughMain, Scenario: writeWidget,
		Harm: stored{Image: "app:1"}, Cure: stored{Image: "app:2"},
	},
	fault{
		Name: "label through the status writer", Reported: "LabelThroughStatus", Says: "ignores Labels",
		Faulty: byKey(faulty.LabelThroughStatus), Remedy: sound.StatusThenLabel, Scenario: writeWidget,
		Harm: stored{Image: "app:1", Phase: "Ready"}, Cure: stored{Image: "app:1", Phase: "Ready", Labelled: true},
	},
	fault{
		Name: "status through the main resource", Reported: "StatusThroughMain", Says: "ignores Status.Phase",
		Faulty: byKey(faulty.StatusThroughMain), Remedy: sound.SpecThenStatus, Scenario: writeWidget, Harm: statusLost, Cure: bothStored,
	},
	proof.Quiet[writer[*corev1.Pod], stored]{
		Name: "label through the status of a built-in kind", Code: sound.LabelPod, Scenario: writePod,
		Want: stored{Image: "app:1", Phase: "Running", Labelled: true},
	},
	fault{
		Name: "status never written", Reported: "NeverWritten", Says: "is never stored",
		Faulty: byKey(faulty.NeverWritten), Remedy: sound.SpecThenStatus, Scenario: writeWidget,
		Harm: statusLost, Cure: bothStored,
	},
	fault{
		Name: "spec wiped by Get", Reported: "SpecWipedByGet", Says: "overwrites Spec.Image",
		Faulty: byKey(faulty.SpecWipedByGet), Scenario: writeWidget,
		Harm: stored{Image: "app:1"}, Cure: stored{Image: "app:2"},
	},
	fault{
		Name: "spec beside a status", Reported: "SpecBesideStatus", Says: "ignores Spec.Image",
		Faulty: byKey(faulty.SpecBesideStatus), Remedy: sound.SpecThenStatus, Scenario: writeWidget,
		Harm: specLost, Cure: bothStored,
	},
	fault{
		Name: "status given to Create", Reported: "StatusAtCreate", Says: "overwrites Status.Phase",
		Faulty: faulty.StatusAtCreate, Scenario: createWidget,
		Harm: stored{}, Cure: stored{Phase: "Ready"},
	},
	fault{
		Name: "status in the callback of CreateOrUpdate", Reported: "StatusInCallback", Says: "ignores Status.Phase",
		Faulty: faulty.StatusInCallback, Remedy: sound.SpecThenStatus, Scenario: writeWidget,
		Harm: statusLost, Cure: bothStored,
	},
	proof.Fault[writer[*corev1.Pod], stored]{
		Name: "copy of a range loop", Reported: "RangeCopy", Says: "in a copy of an entry",
		Faulty: faulty.RangeCopy, Remedy: sound.ByIndex, Scenario: writePod,
		Harm: stored{Image: "app:1", Phase: "Pending"}, Cure: stored{Image: "app:2", Phase: "Pending"},
	},
	proof.Fault[writer[*unstructured.Unstructured], attempt]{
		Name: "copy from a getter", Reported: "GettersCopy", Says: "changes a copy of the Labels",
		Faulty: faulty.GettersCopy, Remedy: sound.SetLabels, Scenario: labelAs[unstructured.Unstructured], Harm: attempt{}, Cure: attempt{Stored: true},
	},
	proof.Fault[writer[*metav1.PartialObjectMetadata], attempt]{
		Name: "update of metadata alone", Reported: "OnlyMetadata", Says: "always fails",
		Faulty: faulty.OnlyMetadata, Remedy: sound.PatchMetadata, Scenario: labelAs[metav1.PartialObjectMetadata], Harm: attempt{Failed: true}, Cure: attempt{Stored: true},
	},
	proof.Fault[writer[*api.Widget], int]{
		Name: "strategic patch of a custom resource", Reported: "Strategic", Says: "415",
		Faulty: faulty.Strategic, Remedy: sound.SpecThroughMain, Scenario: answer, Harm: 415, Cure: 200,
	},
	proof.Fault[func(context.Context, client.Client, client.ObjectKey) error, bool]{
		Name: "label through the status of a Deployment", Reported: "LabelThroughDeploymentStatus", Says: "ignores Labels",
		Faulty: faulty.LabelThroughDeploymentStatus, Remedy: sound.LabelDeployment, Scenario: labelDeployment, Harm: false, Cure: true,
	},
}

// byKey adapts code that reads the Widget itself.
func byKey(write func(context.Context, client.Client, client.ObjectKey) error) writer[*api.Widget] {
	return func(ctx context.Context, c client.Client, widget *api.Widget) error {
		return write(ctx, c, client.ObjectKeyFromObject(widget))
	}
}
