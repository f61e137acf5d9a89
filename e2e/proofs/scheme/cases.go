// Package scheme proves the rule of that name.
package scheme

import (
	"strings"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
)

// Cases lists the proofs.
var Cases = []proof.Case{
	proof.Project[string]{Name: "missing group", Folder: "group", Says: "lacks PodList", Scenario: list, Harm: unregistered, Cure: "1 <nil>"},
	proof.Project[string]{Name: "missing list", Folder: "list", Says: "lacks WidgetList", Scenario: list, Harm: unregistered, Cure: "1 <nil>"},
}

const unregistered = "0 no kind is registered"

// list returns how many objects the binary finds, and the start of its error.
func list(s *cluster.Sandbox, project *proof.Checkout) string {
	cluster.CreatePod(s)
	cluster.CreateWidget(s)
	printed, err := project.Command(s, "", project.Build(s, "."), s.Namespace).Output()
	s.Must(err)
	outcome, _, _ := strings.Cut(strings.TrimSpace(string(printed)), " for the type")
	return outcome
}
