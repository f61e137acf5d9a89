package proof

import (
	"os/exec"
	"testing"
)

const controllerGen = "sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0"

// Generate runs a generator of the real controller-gen, and returns the folder of the manifests.
// That lies outside the project, so that ctrlvet still goes by the markers.
func (c *Checkout) Generate(t testing.TB, generator string) string {
	out := t.TempDir()
	output(t, exec.CommandContext(t.Context(), "go", "-C", c.Dir, "run", controllerGen, generator, "paths=.", "output:dir="+out))
	return out
}
