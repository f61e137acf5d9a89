package analyzers_test

import (
	"go/build"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// TestOrdinaryCodeIsClean runs the rules on packages of the standard library, copied to make them first-party.
func TestOrdinaryCodeIsClean(t *testing.T) {
	t.Parallel()
	dir := testmodule.Extract(t, "-- go.mod --\nmodule example.com/copy\n\ngo "+strings.TrimPrefix(build.Default.ReleaseTags[len(build.Default.ReleaseTags)-1], "go"))
	for _, path := range strings.Fields("compress/flate debug/dwarf encoding/csv encoding/xml flag go/printer net/rpc regexp regexp/syntax text/template/parse") {
		pkg, err := build.Import(path, "", 0)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(strings.Join(pkg.Imports, " "), "internal/") {
			continue // which a copy may not import
		}
		for _, name := range pkg.GoFiles {
			testmodule.Write(t, filepath.Join(dir, path, name), string(readFile(t, filepath.Join(pkg.Dir, name))))
		}
	}
	var functions atomic.Int64
	counter := &analysis.Analyzer{Name: "counter", Doc: "count", Requires: []*analysis.Analyzer{engine.Analyzer}, Run: func(pass *analysis.Pass) (any, error) {
		engine.Check(&finding.Pass{Pass: pass}, func(pkg *program.Package) { functions.Add(int64(len(pkg.Funcs))) })
		return nil, nil
	}}
	for _, f := range runSuite(t, dir, "./...", append(newSuite(t, strict), counter), nil).Findings {
		t.Errorf("%s: %s", f.Start, f.Message)
	}
	if n := functions.Load(); n < 500 {
		t.Errorf("the rules saw only %d functions", n)
	}
}

// The pointers of this parser use up any budget. That matters only to the function that gives it an object.
func TestOnlyCallersOfTangledCodeAreNamed(t *testing.T) {
	t.Parallel()
	pkg, err := build.Import("encoding/xml", "", 0)
	if err != nil {
		t.Fatal(err)
	}
	dir := currentFixtures(t)
	overlay := map[string][]byte{filepath.Join(dir, "tangled", "p.go"): []byte(`package p

import ("example.com/fixtures/api"; "example.com/fixtures/tangled/xml")

func object(text []byte, w *api.Widget) error { w.Spec.Size = 1; return xml.Unmarshal(text, w) }

func number(text []byte) (n int, err error) { return n, xml.Unmarshal(text, &n) }
`)}
	for _, name := range pkg.GoFiles {
		overlay[filepath.Join(dir, "tangled", "xml", name)] = readFile(t, filepath.Join(pkg.Dir, name))
	}
	findings := lintPackages(t, dir, "./tangled/...", strict, overlay).Findings
	if len(findings) != 1 || !strings.HasPrefix(findings[0].Message, "object was not checked") {
		t.Errorf("got %+v", findings)
	}
}
