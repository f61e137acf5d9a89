package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// golangci-lint puts the analyzer's name before the message, and the linter's after it.
var findingLine = regexp.MustCompile(`(?m)^(?:\./)?(\S+\.go:\d+:\d+): (?:[a-z]+: )??((?:error|warning): .*? \([a-z]+\))(?: \(ctrlvet\))?$`)

// findings returns the place, level and message of each finding in any driver's text output.
func findings(stdout, stderr string) (found []string) {
	for _, match := range findingLine.FindAllStringSubmatch(stdout+stderr, -1) {
		found = append(found, match[1]+": "+match[2])
	}
	slices.Sort(found)
	return found
}

func lintArgs(more ...string) []string {
	return append([]string{"run", "--enable-only=ctrlvet", "--allow-parallel-runners"}, more...)
}

func mustMatch(t *testing.T, driver string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s reports\n%s\n\nbut ctrlvet reports\n%s", driver, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestDriversAgreeOnFindings(t *testing.T) {
	dir := operator(t)
	want := findings(run(t, dir, 1, ctrlvet))
	mustContain(t, strings.Join(want, "\n"), "sweep/across.go", "sweep/sweep.go:23", "sweep/sweep.go:33", "sweep/sweep_test.go", "sweep/misspelt.go")
	mustMatch(t, "go vet", findings(run(t, dir, 1, "go", "vet", "-vettool="+ctrlvet, "./...")), want)
	mustMatch(t, "golangci-lint", findings(run(t, dir, 1, golangciLint, lintArgs()...)), want)
}

func TestDriversAgreeOnSettings(t *testing.T) {
	dir := operator(t)
	want := findings(run(t, dir, 1, ctrlvet, "-strict", "-disable=brokenretry", "./sweep"))
	if all := strings.Join(want, "\n"); !strings.Contains(all, "strict_test.go") || strings.Contains(all, "(brokenretry)") {
		t.Fatalf("the flags had no effect:\n%s", all)
	}
	mustMatch(t, "go vet", findings(run(t, dir, 1, "go", "vet", "-vettool="+ctrlvet, "-strict", "-brokenretry=false", "./sweep")), want)

	setPlugin(t, dir, "{strict: true, disable: [brokenretry]}")
	mustMatch(t, "golangci-lint", findings(run(t, dir, 1, golangciLint, lintArgs("./sweep")...)), want)
}

func TestDriversAgreeOnSeverity(t *testing.T) {
	dir := operator(t)
	all := findings(run(t, dir, 1, ctrlvet, "-strict", "./sweep"))
	want := slices.DeleteFunc(slices.Clone(all), func(f string) bool { return strings.Contains(f, ": warning: ") })
	if len(want) == 0 || len(want) == len(all) {
		t.Fatalf("the package needs both errors and warnings:\n%s", strings.Join(all, "\n"))
	}
	mustMatch(t, "-severity", findings(run(t, dir, 1, ctrlvet, "-strict", "-severity=error", "./sweep")), want)
	mustMatch(t, "go vet", findings(run(t, dir, 1, "go", "vet", "-vettool="+ctrlvet, "-strict", "-severity=error", "./sweep")), want)

	setPlugin(t, dir, "{strict: true, severity: error}")
	mustMatch(t, "golangci-lint", findings(run(t, dir, 1, golangciLint, lintArgs("./sweep")...)), want)
}

// asVetPrintsIt moves the level of a standalone finding into its message, and drops what go vet is not told.
func asVetPrintsIt(finding map[string]any) {
	finding["message"] = fmt.Sprintf("%s: %s", finding["severity"], finding["message"])
	for _, field := range []string{"severity", "related", "no_fix"} {
		delete(finding, field)
	}
}

func TestDriversAgreeOnJSON(t *testing.T) {
	dir := operator(t)
	// go vet prints one object for each package, and names a test variant by its import path alone.
	decode := func(stdout string, adjust func(finding map[string]any)) string {
		merged := map[string]any{}
		for decoder := json.NewDecoder(strings.NewReader(stdout)); decoder.More(); {
			var byPackage map[string]map[string][]map[string]any
			if err := decoder.Decode(&byPackage); err != nil {
				t.Fatal(err)
			}
			for id, byAnalyzer := range byPackage {
				for _, finding := range slices.Concat(slices.Collect(maps.Values(byAnalyzer))...) {
					adjust(finding)
				}
				merged[strings.Fields(id)[0]] = byAnalyzer
			}
		}
		text, _ := json.MarshalIndent(merged, "", " ") // it has just been decoded
		return string(text)
	}
	standalone, _ := run(t, dir, 1, ctrlvet, "-json")
	mustContain(t, standalone, `"suggested_fixes"`, `"related"`)
	vet, _ := run(t, dir, 0, "go", "vet", "-vettool="+ctrlvet, "-json", "./...")
	if got, want := decode(vet, func(map[string]any) {}), decode(standalone, asVetPrintsIt); got != want {
		t.Errorf("go vet prints\n%s\n\nbut ctrlvet prints\n%s", got, want)
	}
}

func TestDriversAgreeOnFixes(t *testing.T) {
	dir := operator(t)
	before := testmodule.GoFiles(t, dir)
	diff, _ := run(t, dir, 1, ctrlvet, "-diff")
	if !maps.Equal(testmodule.GoFiles(t, dir), before) {
		t.Fatal("-diff changed a file")
	}
	run(t, dir, 1, ctrlvet, "-fix")
	run(t, dir, 0, "go", "build", "./...")
	want := testmodule.GoFiles(t, dir)
	if n := strings.Count(want["sweep/sweep.go"], "RetryOnConflict"); n != 2 {
		t.Errorf("%d of the two loops in one function were fixed", n)
	}
	patch := filepath.Join(t.TempDir(), "fixes.patch")
	testmodule.Write(t, patch, diff)

	for driver, fix := range map[string]func(dir string){
		"-diff":         func(dir string) { run(t, dir, 0, "git", "apply", patch) },
		"go vet":        func(dir string) { run(t, dir, 0, "go", "vet", "-vettool="+ctrlvet, "-fix", "./...") },
		"go fix":        func(dir string) { run(t, dir, 0, "go", "fix", "-fixtool="+ctrlvet, "./...") },
		"golangci-lint": func(dir string) { run(t, dir, 1, golangciLint, lintArgs("--fix")...) },
	} {
		dir := operator(t)
		fix(dir)
		for file, got := range testmodule.GoFiles(t, dir) {
			if got != want[file] {
				t.Errorf("%s leaves %s as\n%s\nbut ctrlvet -fix leaves\n%s", driver, file, got, want[file])
			}
		}
	}
}
