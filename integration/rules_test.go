package integration

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// extractModule returns the files of an archive in testdata, with the dependencies of the example operator.
func extractModule(t *testing.T, archive string) string {
	t.Helper()
	dir := testmodule.Extract(t, testmodule.Read(t, "testdata", archive))
	testmodule.Copy(t, dir, filepath.Join(checkout, "examples", "golangci-lint"))
	for _, name := range []string{"go.mod", "go.sum"} {
		testmodule.Write(t, filepath.Join(dir, name), testmodule.Read(t, checkout, "examples", "operator", name))
	}
	return dir
}

// everyRule returns a module with a package for each rule.
func everyRule(t *testing.T) string {
	t.Helper()
	return extractModule(t, "rules.txtar")
}

// A part is something that a rule gives.
type part string

const (
	itsFindings part = "findings"
	itsFixes    part = "fixes"
)

// needsABinary says on what the drivers cannot be compared. TestOnlyTheCommandSeesBinaries checks that.
var needsABinary = map[string]part{
	"scheme":   itsFindings, // any package of a binary may register a kind
	"ownerref": itsFixes,    // both turn on what the binary watches
}

// ownFindings returns a function that counts the findings of a rule in the package of its name, and those with a fix.
func ownFindings(t *testing.T, dir string) func(rule string) (all, fixable int) {
	t.Helper()
	stdout, _ := run(t, dir, 1, ctrlvet, "-json")
	var found map[string]map[string][]struct {
		Fixes []any `json:"suggested_fixes"`
	}
	if err := json.Unmarshal([]byte(stdout), &found); err != nil {
		t.Fatal(err)
	}
	return func(rule string) (all, fixable int) {
		own := found["example.com/operator/"+rule][rule]
		for _, finding := range own {
			fixable += min(len(finding.Fixes), 1)
		}
		return len(own), fixable
	}
}

func TestEveryRuleHasAnInput(t *testing.T) {
	count := ownFindings(t, everyRule(t))
	pages, _ := filepath.Glob(filepath.Join(checkout, "docs", "rules", "*.md")) // the pattern is valid
	if len(pages) == 0 {
		t.Fatal("no rule has a page")
	}
	for _, page := range pages {
		rule := strings.TrimSuffix(filepath.Base(page), ".md")
		all, fixable := count(rule)
		if wanted := needsABinary[rule] != itsFindings; wanted != (all > 0) {
			t.Errorf("rules.txtar has %d findings of %s", all, rule)
		}
		wantFixable := all
		if needsABinary[rule] == itsFixes || strings.Contains(testmodule.Read(t, page), "## When the fix is withheld\n\nAlways") {
			wantFixable = 0
		}
		if fixable != wantFixable {
			t.Errorf("%d findings of %s have a fix, want %d", fixable, rule, wantFixable)
		}
	}
}

func TestOnlyTheCommandSeesBinaries(t *testing.T) {
	dir := extractModule(t, "binaries.txtar")
	count := ownFindings(t, dir)
	for rule := range needsABinary {
		if _, fixable := count(rule); fixable == 0 {
			t.Errorf("binaries.txtar has no fixable finding of %s", rule)
		}
	}
	run(t, dir, 0, "go", "vet", "-vettool="+ctrlvet, "./...")
	run(t, dir, 0, golangciLint, lintArgs()...)
	run(t, dir, 0, ctrlvet, "-fix")
}

func TestDriversAgreeOnEveryRule(t *testing.T) {
	dir := everyRule(t)
	before := testmodule.GoFiles(t, dir)
	want := findings(run(t, dir, 1, ctrlvet))
	mustMatch(t, "go vet", findings(run(t, dir, 1, "go", "vet", "-vettool="+ctrlvet, "./...")), want)
	mustMatch(t, "golangci-lint", findings(run(t, dir, 1, golangciLint, lintArgs()...)), want)

	run(t, dir, 1, ctrlvet, "-fix") // some rules have no fix
	run(t, dir, 0, "go", "build", "./...")
	fixed := testmodule.GoFiles(t, dir)
	// Each driver shows an analyzer another part of a package that is not imported yet.
	for file, imports := range map[string][]string{
		"listupdate/a.go":            {"k8s.io/client-go/util/retry"},
		"listupdate/typed/a.go":      {"k8s.io/apimachinery/pkg/api/errors", "k8s.io/apimachinery/pkg/labels"},
		"defaulterfinalizer/a.go":    {"slices"},
		"maporder/a.go":              {"maps", "slices"},
		"webhookconflict/a.go":       {"encoding/json", "net/http", "k8s.io/apimachinery/pkg/apis/meta/v1"},
		"webhookconflict/typed/a.go": {"errors", "k8s.io/api/admission/v1", "k8s.io/apimachinery/pkg/api/errors", "k8s.io/apimachinery/pkg/runtime/schema"},
	} {
		for _, path := range imports {
			if file, quoted := filepath.FromSlash(file), `"`+path+`"`; strings.Contains(before[file], quoted) || !strings.Contains(fixed[file], quoted) {
				t.Errorf("the fix does not add %s to %s:\n%s", quoted, file, fixed[file])
			}
		}
	}
	for driver, fix := range map[string]func(dir string){
		"go vet":        func(dir string) { run(t, dir, 0, "go", "vet", "-vettool="+ctrlvet, "-fix", "./...") },
		"golangci-lint": func(dir string) { run(t, dir, 1, golangciLint, lintArgs("--fix")...) },
	} {
		dir := everyRule(t)
		fix(dir)
		for file, got := range testmodule.GoFiles(t, dir) {
			if got != fixed[file] {
				t.Errorf("%s leaves %s as\n%s\nbut ctrlvet -fix leaves\n%s", driver, file, got, fixed[file])
			}
		}
	}
}
