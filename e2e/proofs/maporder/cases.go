// Package maporder proves the rule of that name.
package maporder

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/maporder/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/maporder/sound"
)

type configure = func(context.Context, client.Client, *appsv1.Deployment, map[string]string) error

// Cases configures a Deployment several times with the same settings.
var Cases = []proof.Case{
	proof.Fault[configure, churn]{
		Name: "variables", Reported: "Env", Says: "restart its pods",
		Faulty: faulty.Env, Scenario: sameInput, Harm: churn{NewGeneration: true, NewTemplate: true},
	},
	proof.Fault[configure, churn]{
		Name: "checksum", Reported: "Checksum", Says: "restart its pods",
		Faulty: faulty.Checksum, Remedy: sound.Checksum, Scenario: sameInput, Harm: churn{NewGeneration: true, NewTemplate: true},
	},
	proof.Fault[configure, churn]{
		Name: "annotation", Reported: "Summary", Says: "can change it",
		Faulty: faulty.Summary, Scenario: sameInput, Harm: churn{NewGeneration: true},
	},
	proof.Quiet[configure, churn]{Name: "adds what is missing", Code: sound.MissingArgs, Scenario: sameInput},
}

// churn is what the runs after the first have changed.
type churn struct{ NewGeneration, NewTemplate bool }

func sameInput(s *cluster.Sandbox, code configure) (seen churn) {
	// With so many, the chance that all runs find one order is far below one in a billion.
	const keys, reruns = 50, 10
	settings := map[string]string{}
	for i := range keys {
		settings[fmt.Sprint("SETTING_", i)] = "on"
	}
	app := map[string]string{"app": "web"}
	d := cluster.Create(s, &appsv1.Deployment{ObjectMeta: s.Meta("web"), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: app},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: app},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1"}}},
		},
	}})
	run := func() *appsv1.Deployment {
		s.Must(code(s.Context(), s.Client, cluster.Stored(s, d), settings))
		return cluster.Stored(s, d)
	}
	first := run()
	for range reruns {
		later := run()
		seen.NewGeneration = seen.NewGeneration || later.Generation != first.Generation
		seen.NewTemplate = seen.NewTemplate || !equality.Semantic.DeepEqual(later.Spec.Template, first.Spec.Template)
	}
	return seen
}
