package proof

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

// A Project is a fault that only a whole project shows. Its folder has main packages and manifests,
// and becomes the root of a module with the path, the dependencies and the package api of this one.
type Project[Outcome any] struct {
	Name   string
	Folder string // in proofs/RULE/testdata
	Says   string // words of the message of the project's only finding

	// Remedy is set if and only if ctrlvet offers no fix. It is another such folder, whose files replace those of the first.
	Remedy string

	Scenario   func(*cluster.Sandbox, *Checkout) Outcome
	Harm, Cure Outcome
}

func (p Project[Outcome]) name() string { return p.Name }

// reportedIn names no function of package faulty.
func (p Project[Outcome]) reportedIn() string { return p.Folder + "/" }

func (p Project[Outcome]) prove(t *testing.T, b *bench, rule string) {
	if cmp.Equal(p.Harm, p.Cure, cmpopts.EquateEmpty()) || p.Says == "" {
		t.Fatal("Harm and Cure are the same, or Says is empty, so the case shows nothing")
	}
	folders := filepath.Join("proofs", rule, "testdata")
	project := b.checkOut(t, filepath.Join(folders, p.Folder))
	t.Run("reported", func(t *testing.T) {
		switch found := project.findings(t); {
		case len(found) != 1 || found[0].rule != rule || !strings.Contains(found[0].message, p.Says):
			t.Errorf("want one %s finding with %q, got %v", rule, p.Says, found)
		case found[0].fixable != (p.Remedy == ""):
			t.Errorf("a case has a Remedy if and only if ctrlvet has no fix: %v", found[0])
		default:
			t.Log(found[0].message)
		}
	})
	t.Run("harm", func(t *testing.T) { expect(t, p.Harm, p.Scenario(cluster.NewSandbox(t, b.access), project)) })

	name, flags := "fixed", []string{"-fix"}
	if p.Remedy != "" {
		name, flags = "remedy", nil
		project.overwrite(t, filepath.Join(folders, p.Remedy))
	}
	t.Run(name, func(t *testing.T) {
		if left := project.findings(t, flags...); len(left) > 0 {
			t.Errorf("still reported: %v", left)
		}
		expect(t, p.Cure, p.Scenario(cluster.NewSandbox(t, b.access), project))
	})
}

func (c *Checkout) findings(t *testing.T, flags ...string) findings {
	return parseFindings(t, output(t, exec.CommandContext(t.Context(), string(c.tool), append([]string{"-C", c.Dir, "-json"}, flags...)...), exitFindings))
}

// A Demonstration runs a scenario on a project that has no finding.
type Demonstration[Outcome any] struct {
	Name     string
	Folder   string // as for a [Project]
	Scenario func(*cluster.Sandbox, *Checkout) Outcome
	Want     Outcome
}

func (d Demonstration[Outcome]) name() string { return d.Name }

func (d Demonstration[Outcome]) prove(t *testing.T, b *bench, rule string) {
	project := b.checkOut(t, filepath.Join("proofs", rule, "testdata", d.Folder))
	if found := project.findings(t); len(found) > 0 {
		t.Errorf("want no finding, got %v", found)
	}
	expect(t, d.Want, d.Scenario(cluster.NewSandbox(t, b.access), project))
}
