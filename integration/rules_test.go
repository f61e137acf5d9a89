package integration

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// everyRule returns a module with a package for each rule.
func everyRule(t *testing.T) string {
	t.Helper()
	dir := testmodule.Extract(t, testmodule.Read(t, "testdata", "rules.txtar"))
	testmodule.Copy(t, dir, filepath.Join(checkout, "examples", "golangci-lint"))
	for _, name := range []string{"go.mod", "go.sum"} {
		testmodule.Write(t, filepath.Join(dir, name), testmodule.Read(t, checkout, "examples", "operator", name))
	}
	return dir
}

func TestEveryRuleHasAFixableInput(t *testing.T) {
	stdout, _ := run(t, everyRule(t), 1, ctrlvet, "-json")
	var found map[string]map[string][]struct {
		NoFix string `json:"no_fix"`
	}
	if err := json.Unmarshal([]byte(stdout), &found); err != nil {
		t.Fatal(err)
	}
	pages, _ := filepath.Glob(filepath.Join(checkout, "docs", "rules", "*.md")) // the pattern is valid
	if len(pages) == 0 {
		t.Fatal("no rule has a page")
	}
	for _, page := range pages {
		rule := strings.TrimSuffix(filepath.Base(page), ".md")
		own := found["example.com/operator/"+rule][rule]
		if len(own) == 0 {
			t.Errorf("rules.txtar has no finding of %s", rule)
		}
		for _, finding := range own {
			if finding.NoFix != "" {
				t.Errorf("%s has no fix: %s", rule, finding.NoFix)
			}
		}
	}
}

func TestDriversAgreeOnEveryRule(t *testing.T) {
	dir := everyRule(t)
	before := testmodule.GoFiles(t, dir)
	want := findings(run(t, dir, 1, ctrlvet))
	mustMatch(t, "go vet", findings(run(t, dir, 1, "go", "vet", "-vettool="+ctrlvet, "./...")), want)
	mustMatch(t, "golangci-lint", findings(run(t, dir, 1, golangciLint, lintArgs()...)), want)

	run(t, dir, 1, ctrlvet, "-fix") // a finalizer that is added at admission stays a warning
	run(t, dir, 0, "go", "build", "./...")
	fixed := testmodule.GoFiles(t, dir)
	// Each driver shows an analyzer another part of a package that is not imported yet.
	for file, imports := range map[string][]string{
		"listupdate/a.go":            {"k8s.io/client-go/util/retry"},
		"listupdate/typed/a.go":      {"k8s.io/apimachinery/pkg/api/errors", "k8s.io/apimachinery/pkg/labels"},
		"defaulterfinalizer/a.go":    {"slices"},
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
		"golangci-lint": func(dir string) { run(t, dir, 0, golangciLint, lintArgs("--fix")...) },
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
