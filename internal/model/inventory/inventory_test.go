package inventory_test

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/config"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/inventory"
	"github.com/ctrlvet/ctrlvet/internal/project"
	"github.com/ctrlvet/ctrlvet/internal/suite"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
	"github.com/ctrlvet/ctrlvet/internal/workspace"
)

// TestFlows compares each line of testdata/flows with its comment "// needs", which lists all that is found there.
func TestFlows(t *testing.T) {
	dir, result := checkFlows(t)
	binaries := restored(t, result.Projects[0])
	found := map[string][]string{}
	note := func(at project.Span, format string, args ...any) {
		line := fmt.Sprintf("%s:%d", at.File, at.Line)
		found[line] = append(found[line], fmt.Sprintf(format, args...))
	}
	for _, b := range binaries {
		who := strings.TrimPrefix(path.Base(b.Path)+" ", "operator ")
		for _, use := range b.Uses {
			remarks := map[inventory.Cluster]string{inventory.Unknown: " anywhere", inventory.Elsewhere: " elsewhere"}[use.Client.Cluster]
			if use.Unsure {
				remarks += " perhaps"
			}
			note(use.Call.Span, "%s%s %s%s", who, use.Verb, strings.TrimSuffix(use.Resource()+"."+use.Kind.Group, "."), remarks)
		}
		for _, gap := range b.Gaps {
			note(gap.Span, "%sgap", who)
		}
	}
	for name, text := range testmodule.GoFiles(t, dir) {
		for i, line := range strings.Split(text, "\n") {
			_, want, _ := strings.Cut(line, "// needs ")
			got := slices.Compact(slices.Sorted(slices.Values(found[fmt.Sprintf("%s:%d", filepath.Join(dir, name), i+1)])))
			if got := strings.Join(got, ", "); got != want {
				t.Errorf("%s:%d needs %s\n\twant %s", name, i+1, got, want)
			}
		}
	}

	controllers := binaries[1].Controllers
	if len(controllers) != 1 || len(controllers[0].Watches) != 3 || controllers[0].Watches[1].Kinds[0].Name != "Deployment" {
		t.Fatalf("controllers: %v", controllers)
	}
	calls := controllers[0].Reconciler.Calls("Reconcile")
	i := slices.IndexFunc(calls, func(c *inventory.Call) bool { return c.Method() == "DeleteAllOf" })
	var route []string
	for _, step := range calls[i].Route() {
		route = append(route, step.Note)
	}
	want := "the binary starts here; this calls setUp; this hands Reconcile to a library, which calls it; this calls verbs"
	if got := strings.Join(route, "; "); got != want {
		t.Errorf("route: %s", got)
	}
}

func TestBoundNamesEachBinaryOnce(t *testing.T) {
	inventory.SetMaxSteps(t, 10)
	ask := func(p *project.Project) []finding.Conclusion {
		for _, b := range inventory.Binaries(p) {
			if len(b.Gaps) != 1 || len(b.Uses) > 0 {
				t.Errorf("%s has the gaps %v and %d uses", b.Name(), b.Gaps, len(b.Uses))
			}
		}
		return nil
	}
	surveys := []*analysis.Analyzer{inventory.Analyzer}
	_, result := checkFlows(t, &finding.Rule{Name: "scheme", Surveys: surveys, Join: ask})
	var named []string
	for _, f := range result.Findings {
		if f.Rule != finding.SelfName || f.Category != finding.CategoryUnchecked || !f.OfProject {
			t.Errorf("%q has the rule %q and the category %q", f.Message, f.Rule, f.Category)
		}
		code, _, _ := strings.Cut(f.Message, " was not checked: ")
		named = append(named, code)
	}
	slices.Sort(named)
	if want := []string{"the binary ./cmd/agent", "the binary ./cmd/operator", "the binary ./cmd/planner"}; !slices.Equal(named, want) {
		t.Errorf("named %q, want %q", named, want)
	}
}

func TestBoundNamesAFunctionWithTooManySetsOfArguments(t *testing.T) {
	inventory.SetMaxFrames(t, 2)
	ask := func(p *project.Project) []finding.Conclusion {
		inventory.Binaries(p)
		return nil
	}
	_, result := checkFlows(t, &finding.Rule{Name: "scheme", Surveys: []*analysis.Analyzer{inventory.Analyzer}, Join: ask})
	if len(result.Findings) == 0 {
		t.Fatal("no function is named")
	}
	for _, f := range result.Findings {
		if f.Category != finding.CategoryUnchecked || !strings.Contains(f.Message, "was not checked: it gets more than 2 sets of arguments") {
			t.Errorf("%s: %q has the category %q", f.Start, f.Message, f.Category)
		}
		t.Log(f.Start, f.Message)
	}
}

// checkFlows checks a copy of testdata/flows that has the dependencies of the fixtures.
func checkFlows(t *testing.T, others ...*finding.Rule) (string, *check.Result) {
	const fixtures = "../../../testdata/fixtures"
	dir := testmodule.Extract(t, "-- go.sum --\n"+testmodule.Read(t, fixtures, "go.sum"))
	testmodule.Write(t, filepath.Join(dir, "go.mod"), regexp.MustCompile(`.*fixture-.*|.*=> \.\./.*`).ReplaceAllString(testmodule.Read(t, fixtures, "go.mod"), ""))
	if err := os.CopyFS(dir, os.DirFS("testdata/flows")); err != nil {
		t.Fatal(err)
	}
	settings, err := suite.Open(config.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	rule := &finding.Rule{Name: "rbac", Surveys: []*analysis.Analyzer{inventory.Analyzer}, Join: func(*project.Project) []finding.Conclusion { return nil }}
	code, err := workspace.Open(workspace.Request{
		Dir: dir, KeepProjects: true, Joiner: finding.NewJoiner(append(others, rule), settings),
		Tags: func(string) (string, error) { return "", nil }, Excludes: func(string) bool { return false },
	})
	if err != nil {
		t.Fatal(err)
	}
	result, err := code.Check(t.Context(), nil, nil, func(workspace.Progress) {})
	if err != nil || len(result.Failures) > 0 {
		t.Fatal(err, result.Failures)
	}
	return dir, result
}

// restored returns the binaries as if the surveys came from an earlier run.
func restored(t *testing.T, p *project.Project) []*inventory.Binary {
	for _, pkg := range p.Packages {
		var stored bytes.Buffer
		decoded := reflect.New(inventory.Analyzer.ResultType)
		if err := errors.Join(gob.NewEncoder(&stored).Encode(pkg.Surveys[inventory.Analyzer]), gob.NewDecoder(&stored).DecodeValue(decoded)); err != nil {
			t.Fatal(err)
		}
		pkg.Surveys[inventory.Analyzer] = decoded.Elem().Interface()
	}
	return inventory.Binaries(p)
}
