//go:build unix

package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// BenchmarkGrowth compares a generated module with one ten times its size, once
// as a chain of packages and once as a single package.
func BenchmarkGrowth(b *testing.B) {
	const small = 200
	for _, shape := range []string{"chain", "single"} {
		var base cost
		for _, copies := range []int{small, 10 * small} {
			b.Run(fmt.Sprintf("%s-%d", shape, copies), func(b *testing.B) {
				dir := generate(b, copies, shape == "chain")
				warmUp(b, dir)
				if c := measure(b, func() *exec.Cmd { return ctrlvet(b, dir, uncached) }, 1); copies == small {
					base = c
				} else {
					c.reportRatios(b, base)
				}
			})
		}
	}
}

// generate makes a module with copies of two of the example operator's files, findings included.
func generate(b *testing.B, copies int, chain bool) string {
	const example = "../../examples/operator"
	dir := b.TempDir()
	for _, name := range []string{"go.mod", "go.sum"} {
		testmodule.Write(b, filepath.Join(dir, name), testmodule.Read(b, example, name))
	}
	packageClause := regexp.MustCompile(`(?m)^package \w+`)
	declared := regexp.MustCompile(`\b(Proxies|imageKey|Mutator|databaseKey)\b`)
	for _, name := range []string{"upgrade/upgrade.go", "webhook/mutator.go"} {
		original := testmodule.Read(b, example, name)
		for i := range copies {
			pkg, header := "p", "package p"
			if chain {
				pkg = fmt.Sprint("p", i)
			}
			if chain && i > 0 {
				header += fmt.Sprintf("\n\nimport _ \"example.com/operator/p%d\"", i-1)
			}
			src := packageClause.ReplaceAllString(declared.ReplaceAllString(original, fmt.Sprint("${1}", i)), header)
			testmodule.Write(b, filepath.Join(dir, pkg, fmt.Sprint(i, strings.ReplaceAll(name, "/", ""))), src)
		}
	}
	return dir
}
