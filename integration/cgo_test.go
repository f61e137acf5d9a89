package integration

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

func TestFindingsInACgoFile(t *testing.T) {
	t.Setenv("CGO_ENABLED", "1")
	dir := operator(t)
	file := filepath.Join(dir, "sweep", "across.go")
	edit(t, file, "package sweep\n", "package sweep\n\n// static int one(void) { return 1; }\nimport \"C\"\n")
	edit(t, file, "range pods.Items {", "range pods.Items {\n\t\tprintln(C.one())")
	before := testmodule.Read(t, file)

	want := findings(run(t, dir, 1, ctrlvet, "./sweep"))
	mustContain(t, strings.Join(want, "\n"), "sweep/across.go:21:")
	mustMatch(t, "go vet", findings(run(t, dir, 1, "go", "vet", "-vettool="+ctrlvet, "./sweep")), want)

	_, stderr := run(t, dir, 1, ctrlvet, "-fix", "./sweep")
	if testmodule.Read(t, file) != before || !strings.Contains(testmodule.Read(t, dir, "sweep", "sweep.go"), "RetryOnConflict") {
		t.Errorf("-fix must pass over the cgo file and fix the others:\n%s", stderr)
	}
}

func TestBaselineOfACgoFile(t *testing.T) {
	t.Setenv("CGO_ENABLED", "1")
	dir := testmodule.Extract(t, "-- go.mod --\nmodule example.com/m\n\ngo 1.26\n")
	testmodule.Write(t, filepath.Join(dir, "a.go"), "package a\n\nimport \"C\"\n\n//lint:ignore listupdat a slip\nvar _ C.int\n")
	_, stderr := run(t, dir, 0, ctrlvet, "baseline")
	mustContain(t, stderr, "1 added")
	run(t, dir, 0, ctrlvet)
	run(t, dir, 0, "go", "vet", "-vettool="+ctrlvet, ".")
}

const dependsOnCgo = `
-- go.mod --
module example.com/m

go 1.22

require example.com/dep v1.0.0
-- vendor/modules.txt --
# example.com/dep v1.0.0
## explicit; go 1.22
example.com/dep
-- vendor/example.com/dep/dep.go --
package dep

// enum { RUNNING = 1 };
import "C"

const Running = C.RUNNING

func Fine() {}
-- constant/a.go --
package a

import "example.com/dep"

var _ [dep.Running]int = [1]int{}
-- function/a.go --
package a

import "example.com/dep"

var _ = dep.Fine
`

func TestDependencyWithCgo(t *testing.T) {
	t.Setenv("CGO_ENABLED", "1")
	dir := testmodule.Extract(t, dependsOnCgo)
	run(t, dir, 0, ctrlvet)

	edit(t, filepath.Join(dir, "vendor", "example.com", "dep", "dep.go"), "enum { RUNNING = 1 };", "#include <absent.h>")
	run(t, dir, 0, ctrlvet, "./function")
	_, stderr := run(t, dir, 2, ctrlvet, "./constant")
	mustContain(t, stderr, "the type of Running is unknown", "absent.h")
}
