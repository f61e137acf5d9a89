// Package webhookconfig proves the rule of that name, with configurations that the real controller-gen makes from markers.
package webhookconfig

import (
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
)

// Cases lists the proofs.
var Cases = []proof.Case{
	proof.Project[created]{Name: "path not served", Folder: "path", Says: "change the path", Scenario: create, Harm: refused, Cure: defaulted},
	proof.Project[created]{Name: "singular resource", Folder: "singular", Says: "is never called", Scenario: create, Harm: created{Answer: http.StatusOK}, Cure: defaulted},
	proof.Project[created]{Name: "validating defaulter", Folder: "validating", Says: "takes no patch", Scenario: create, Harm: refused, Cure: defaulted},
	proof.Project[created]{Name: "old style", Folder: "oldstyle", Remedy: "oldstyle-remedy", Says: "no longer finds Widget.Default", Scenario: create, Harm: refused, Cure: defaulted},
	proof.Project[int]{Name: "pod update", Folder: "pod", Says: "immutable", Scenario: labelOlderPod, Harm: http.StatusUnprocessableEntity, Cure: http.StatusOK},
	proof.Project[int]{Name: "verb omitted", Folder: "verb", Says: "ValidateDelete never runs", Scenario: deleteUsed, Harm: http.StatusOK, Cure: http.StatusForbidden},
	proof.Project[bool]{Name: "dry run", Folder: "dryrun", Remedy: "dryrun-remedy", Says: "even for a dry run", Scenario: dryRun, Harm: true, Cure: false},
}

type created struct {
	Answer int
	Image  string
}

var (
	refused   = created{Answer: http.StatusInternalServerError}
	defaulted = created{http.StatusOK, "default"}
)

func create(s *cluster.Sandbox, project *proof.Checkout) created {
	deploy(s, project)
	widget := &api.Widget{ObjectMeta: s.Meta("widget")}
	answer := s.Answer(s.Client.Create(s.Context(), widget))
	return created{answer, widget.Spec.Image}
}

func labelOlderPod(s *cluster.Sandbox, project *proof.Checkout) (answer int) {
	pod := cluster.CreatePod(s)
	deploy(s, project)
	pod.Labels = map[string]string{"team": "a"}
	return s.Answer(s.Client.Update(s.Context(), pod))
}

func deleteUsed(s *cluster.Sandbox, project *proof.Checkout) (answer int) {
	deploy(s, project)
	return s.Answer(s.Client.Delete(s.Context(), cluster.Create(s, &api.Widget{ObjectMeta: s.Meta("widget"), Spec: api.WidgetSpec{Image: "app:1"}})))
}

func dryRun(s *cluster.Sandbox, project *proof.Checkout) (changesCluster bool) {
	deploy(s, project)
	s.Must(s.Client.Create(s.Context(), &api.Widget{ObjectMeta: s.Meta("widget")}, client.DryRunAll))
	return cluster.Exists(s, &corev1.ConfigMap{ObjectMeta: s.Meta("widget")})
}
