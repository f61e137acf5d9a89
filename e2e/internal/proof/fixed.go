package proof

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

// Fixed code runs in a second build of this very test, in which each faulty package
// is what "ctrlvet -fix" made of it. So a scenario is the same code before and after.

// copyModule copies what ctrlvet needs to load the proofs, so that -fix leaves the checkout alone.
func copyModule(t *testing.T, folders ...string) string {
	scratch := t.TempDir()
	for _, folder := range folders {
		must(t, os.CopyFS(filepath.Join(scratch, folder), os.DirFS(folder)))
	}
	for _, file := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(file)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(scratch, file), content, 0o600))
	}
	return scratch
}

// buildTestWithFaultyFrom uses an overlay, because the build cache is keyed by
// folder and would never serve a build inside scratch.
func buildTestWithFaultyFrom(t *testing.T, scratch string) string {
	files, err := filepath.Glob(filepath.Join("proofs", "*", faultyPackage, "*.go"))
	must(t, err)
	replace := map[string]string{}
	for _, file := range files {
		replace[file] = filepath.Join(scratch, file)
	}
	overlay, binary := filepath.Join(scratch, "overlay.json"), filepath.Join(scratch, "fixed.test")
	writeJSON(t, overlay, struct{ Replace map[string]string }{replace})
	output(t, exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-ldflags=-s", "-overlay", overlay, "-o", binary))
	return binary
}

// orderVariable is set in the environment of the fixed binary, to an order as JSON.
const orderVariable = "CTRLVET_PROOF_ORDER"

// An order asks the fixed binary to run one scenario. The caller judges the outcome.
type order struct {
	Access      cluster.Access
	Rule, Case  string
	OutcomeFile string
}

func (b *bench) observeFixed(t *testing.T, rule, name string, outcome any) {
	o := order{Access: b.access, Rule: rule, Case: name, OutcomeFile: filepath.Join(t.TempDir(), "outcome.json")}
	encoded, err := json.Marshal(o)
	must(t, err)
	cmd := exec.CommandContext(t.Context(), b.fixedBinary, "-test.timeout=5m", "-test.run=^"+b.testName+"$")
	cmd.Env = append(os.Environ(), orderVariable+"="+string(encoded))
	output(t, cmd)
	observed, err := os.ReadFile(o.OutcomeFile)
	must(t, err)
	must(t, json.Unmarshal(observed, outcome))
}

func carryOut(t *testing.T, encoded string, rules Rules) {
	var o order
	must(t, json.Unmarshal([]byte(encoded), &o))
	cases := rules[o.Rule]
	fault := cases[slices.IndexFunc(cases, func(c Case) bool { return c.name() == o.Case })].(faultCase)
	writeJSON(t, o.OutcomeFile, fault.observe(cluster.NewSandbox(t, o.Access)))
}

func writeJSON(t *testing.T, path string, value any) {
	encoded, err := json.Marshal(value)
	must(t, err)
	must(t, os.WriteFile(path, encoded, 0o600))
}
