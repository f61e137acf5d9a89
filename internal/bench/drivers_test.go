//go:build unix

package bench

import (
	"flag"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/tools/go/analysis/multichecker"

	"github.com/ctrlvet/ctrlvet/analyzers"
)

var dir = flag.String("dir", "../../examples/operator", "the module to measure on")

// With this variable set, the test binary is the rules under multichecker.
const asMultichecker = "CTRLVET_BENCH_MULTICHECKER"

func TestMain(m *testing.M) {
	if os.Getenv(asMultichecker) != "" {
		multichecker.Main(analyzers.All()...)
	}
	m.Run()
}

// BenchmarkCold starts each run with an empty build cache, as a fresh CI runner does.
func BenchmarkCold(b *testing.B) {
	warmUp(b, *dir)
	var base cost
	b.Run("ctrlvet", func(b *testing.B) {
		base = measure(b, func() *exec.Cmd { return ctrlvet(b, *dir, "GOCACHE="+b.TempDir()) }, 0, 1)
	})
	b.Run("go-vet", func(b *testing.B) {
		vet := func() *exec.Cmd { return inDir(*dir, []string{"GOCACHE=" + b.TempDir()}, "go", "vet", "./...") }
		measure(b, vet, 0, 1).reportRatios(b, base)
	})
}

// BenchmarkWarm compares two drivers of the same analyzers.
func BenchmarkWarm(b *testing.B) {
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	warmUp(b, *dir)
	var base cost
	b.Run("ctrlvet", func(b *testing.B) {
		base = measure(b, func() *exec.Cmd { return ctrlvet(b, *dir) }, 0, 1)
	})
	b.Run("multichecker", func(b *testing.B) {
		command := func() *exec.Cmd { return inDir(*dir, []string{asMultichecker + "=1"}, self, "./...") }
		_ = command().Run() // fills the build cache; the measured runs report any failure
		measure(b, command, 0, 3).reportRatios(b, base)
	})
}
