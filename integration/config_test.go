package integration

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

func TestDriversAgreeOnTheProjectsFiles(t *testing.T) {
	dir := operator(t)
	testmodule.Write(t, filepath.Join(dir, ".ctrlvet.yaml"), `
strict: true
exclude: [^sweep/across]
overrides:
  - paths: [requeued]
    rules: {listupdate: error}
`)
	run(t, dir, 0, ctrlvet, "baseline", "sweep/sweep.go")
	want := findings(run(t, dir, 1, ctrlvet, "./sweep"))
	if all := strings.Join(want, "\n"); !regexp.MustCompile(`(?s)requeued.go\S* error: .*strict_test.go`).MatchString(all) ||
		strings.Contains(all, "sweep/across.go") || strings.Contains(all, "sweep/sweep.go") {
		t.Fatalf("the files had no effect:\n%s", all)
	}
	mustMatch(t, "go vet", findings(run(t, dir, 1, "go", "vet", "-vettool="+ctrlvet, "./sweep")), want)
	mustMatch(t, "golangci-lint", findings(run(t, dir, 1, golangciLint, lintArgs("./sweep")...)), want)
}

// faultyComments has findings without Kubernetes, which go vet would go over again after each change.
const faultyComments = `
-- go.mod --
module example.com/m

go 1.26
-- sweep/a.go --
package sweep

//lint:ignore listupdat a slip
var _ int
-- sweep/b.go --
package sweep

//lint:ignore listupdate it silences nothing
var _ int
-- sweep/c.go --
package sweep

//lint:ignore listupdat a slip
var _ int
`

// TestChangesReachTheDriversCaches changes no Go file.
func TestChangesReachTheDriversCaches(t *testing.T) {
	dir := testmodule.Extract(t, faultyComments)
	testmodule.Copy(t, dir, filepath.Join(checkout, "examples", "golangci-lint"))
	write := func(name, content string) { testmodule.Write(t, filepath.Join(dir, name), content) }
	seen := map[string]bool{}
	agree := func(step string) {
		t.Helper()
		want := findings(run(t, dir, 1, ctrlvet, "./sweep"))
		if seen[strings.Join(want, "\n")] {
			t.Fatalf("%s had no effect", step)
		}
		seen[strings.Join(want, "\n")] = true
		mustMatch(t, "after "+step+", go vet", findings(run(t, dir, 1, "go", "vet", "-vettool="+ctrlvet, "./sweep")), want)
		mustMatch(t, "after "+step+", golangci-lint", findings(run(t, dir, 1, golangciLint, lintArgs("./sweep")...)), want)
	}
	agree("the start")
	write(".ctrlvet.yaml", "unused-ignores: true")
	agree("a configuration")
	write("sweep/.ctrlvet.yaml", "exclude: [^c]")
	agree("another below the current folder")
	write("sweep/.ctrlvet.yaml", "{exclude: [^c], unused-ignores: true}")
	agree("a change of it")
	run(t, dir, 0, ctrlvet, "baseline", "sweep/a.go")
	agree("a baseline")

	write(".ctrlvet.yaml", "strikt: true\n")
	const complaint = `.ctrlvet.yaml:1: unknown key "strikt"; did you mean strict?`
	_, stderr := run(t, dir, 1, "go", "vet", "-vettool="+ctrlvet, "./sweep")
	mustContain(t, stderr, complaint)
	_, stderr = run(t, dir, 3, golangciLint, lintArgs("./sweep")...)
	mustContain(t, strings.ReplaceAll(stderr, `\"`, `"`), complaint)
}

// TestFaultyFileBelowFailsTheDrivers needs no Kubernetes code: the file must be read all the same.
func TestFaultyFileBelowFailsTheDrivers(t *testing.T) {
	dir := testmodule.Extract(t, "-- go.mod --\nmodule example.com/m\n\ngo 1.26\n-- p/p.go --\npackage p\n-- p/.ctrlvet-baseline --\nversion 2\n")
	testmodule.Copy(t, dir, filepath.Join(checkout, "examples", "golangci-lint"))
	const complaint = ".ctrlvet-baseline:1: the file has version 2"
	for range 2 { // the second time from the cache
		_, stderr := run(t, dir, 1, "go", "vet", "-vettool="+ctrlvet, "./...")
		mustContain(t, stderr, complaint)
		_, stderr = run(t, dir, 3, golangciLint, lintArgs()...)
		mustContain(t, stderr, complaint)
	}
	run(t, dir, 0, "go", "vet", "-vettool="+ctrlvet, "-baseline=false", "./...")
}

func TestSchemaAndParserAgree(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(checkout, "docs", "ctrlvet.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	files := []string{
		testmodule.Read(t, checkout, "internal/config/testdata/version1.yaml"), "", "[]", "unknown: 1", "baseline: false",
		"overrides: [{strict: true}]", "overrides: [{paths: []}]", "overrides: [{paths: [a], tags: [b]}]",
	}
	values := []string{
		"null", "true", "1", "'1'", "2", "error", "off", "[]", "[listupdate]", "[other]", "['']", "['a b']", "[[a]]",
		"{}", "{listupdate: off}", "{listupdate: [off]}", "{listupdate: loud}", "{all: error}",
	}
	for _, value := range values {
		for _, key := range []string{"enable", "disable", "strict", "severity", "rules", "unused-ignores", "exclude", "tags", "version", "overrides"} {
			files = append(files, key+": "+value, "overrides: [{paths: [a], "+key+": "+value+"}]")
		}
	}
	for _, content := range files {
		var decoded any
		if err := yaml.Unmarshal([]byte(content), &decoded); err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		testmodule.Write(t, filepath.Join(dir, ".ctrlvet.yaml"), content)
		// There is no module, so the run always fails: for that reason, or earlier for the file.
		_, stderr := run(t, dir, 2, ctrlvet)
		if invalid := schema.Validate(decoded); (invalid != nil) != strings.Contains(stderr, ".ctrlvet.yaml:") {
			t.Errorf("%s\nthe schema says: %v\nctrlvet says: %s", content, invalid, stderr)
		}
	}
}
