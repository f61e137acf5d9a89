// Package ownerref proves the rule of that name.
package ownerref

import (
	"context"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/ownerref/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/ownerref/sound"
)

// Cases lists the proofs.
var Cases = []proof.Case{
	proof.Project[bool]{
		Name: "plain reference", Folder: "plain", Says: "Owns follows only controller references",
		Scenario: restoresChild, Harm: false, Cure: true,
	},
	proof.Project[bool]{
		Name: "wrong kind watched", Folder: "mistaken", Says: "watches Secret, which it never creates",
		Scenario: restoresChild, Harm: false, Cure: true,
	},
	proof.Fault[adoption, int]{
		Name: "empty kind", Reported: "CopiedKind", Says: "TypeMeta is empty",
		Faulty: faulty.CopiedKind, Remedy: sound.CopiedKind, Scenario: adopt, Harm: http.StatusUnprocessableEntity, Cure: http.StatusOK,
	},
}

type adoption = func(ctx context.Context, c kubernetes.Interface, namespace, name string) error

func adopt(s *cluster.Sandbox, code adoption) int {
	return s.Answer(code(s.Context(), s.Clientset, s.Namespace, cluster.CreatePod(s).Name))
}

// restoresChild deletes the ConfigMap of a Widget, and reports whether it is back once the operator has served many later Widgets.
func restoresChild(s *cluster.Sandbox, project *proof.Checkout) bool {
	operator := project.Command(s, "", project.Build(s, "."), s.Namespace)
	s.Must(operator.Start())
	s.Cleanup(func() { _ = operator.Wait() }) // the end of the test kills it
	serve := func(name string) *corev1.ConfigMap {
		child := &corev1.ConfigMap{ObjectMeta: s.Meta(name)}
		cluster.Create(s, &api.Widget{ObjectMeta: s.Meta(name)})
		s.Await("the operator to make a ConfigMap", func() bool { return cluster.Exists(s, child) })
		return child
	}
	first := serve("first")
	cluster.Delete(s, first)
	for i := range 20 {
		serve(fmt.Sprint("later-", i))
	}
	return cluster.Exists(s, first)
}
