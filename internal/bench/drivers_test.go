//go:build unix

package bench

import (
	"flag"
	"os/exec"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/cache"
)

var (
	dir     = flag.String("dir", "../../examples/operator", "the module to measure on")
	release = flag.String("release", "", "an earlier `binary` of ctrlvet, to compare an uncached run with")
)

const uncached = cache.Variable + "=off"

// BenchmarkCold starts each run with empty caches, as a fresh CI runner does.
func BenchmarkCold(b *testing.B) {
	warmUp(b, *dir)
	var base cost
	b.Run("ctrlvet", func(b *testing.B) {
		base = measure(b, func() *exec.Cmd { return ctrlvet(b, *dir, "GOCACHE="+b.TempDir(), cache.Variable+"="+b.TempDir()) }, 0, 1)
	})
	b.Run("go-vet", func(b *testing.B) {
		vet := func() *exec.Cmd { return inDir(*dir, []string{"GOCACHE=" + b.TempDir()}, "go", "vet", "./...") }
		measure(b, vet, 0, 1).reportRatios(b, base)
	})
}

// BenchmarkFill shows what it costs to fill the cache.
func BenchmarkFill(b *testing.B) {
	warmUp(b, *dir)
	var base cost
	b.Run("uncached", func(b *testing.B) { base = measure(b, func() *exec.Cmd { return ctrlvet(b, *dir, uncached) }, 0, 1) })
	b.Run("filling", func(b *testing.B) {
		measure(b, func() *exec.Cmd { return ctrlvet(b, *dir, cache.Variable+"="+b.TempDir()) }, 0, 1).reportRatios(b, base)
	})
	if *release != "" {
		b.Run("release", func(b *testing.B) {
			measure(b, func() *exec.Cmd { return inDir(*dir, nil, *release, "./...") }, 0, 1).reportRatios(b, base)
		})
	}
}

// BenchmarkWarm compares tools whose caches are full: when nothing has changed, and when the body of one function has.
func BenchmarkWarm(b *testing.B) {
	b.Setenv(cache.Variable, b.TempDir())
	code := newEditedModule(b, *dir)
	tools := map[string]func() *exec.Cmd{
		"ctrlvet":     func() *exec.Cmd { return ctrlvet(b, code.dir) },
		"uncached":    func() *exec.Cmd { return ctrlvet(b, code.dir, uncached) },
		"go-list":     func() *exec.Cmd { return inDir(code.dir, nil, "go", "list", "-deps", "-test", "./...") },
		"go-vet":      func() *exec.Cmd { return inDir(code.dir, nil, "go", "vet", "./...") },
		"staticcheck": func() *exec.Cmd { return inDir(code.dir, nil, built(b, "staticcheck"), "./...") },
	}
	var base cost
	compare := func(group string, before func(), names ...string) {
		for _, name := range names {
			b.Run(group+"/"+name, func(b *testing.B) {
				_ = tools[name]().Run() // fills its cache; the measured runs report any failure
				c := measure(b, func() *exec.Cmd { before(); return tools[name]() }, 0, 1)
				if name == "ctrlvet" {
					base = c
				} else {
					c.reportRatios(b, base)
				}
			})
		}
	}
	compare("unchanged", func() {}, "ctrlvet", "go-list", "go-vet", "staticcheck")
	compare("edited", code.save, "ctrlvet", "uncached", "go-vet", "staticcheck")
}
