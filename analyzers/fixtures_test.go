package analyzers_test

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/analyzers"
	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/config"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/load"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/patch"
	"github.com/ctrlvet/ctrlvet/internal/suite"
)

var (
	update = flag.Bool("update", false, "rewrite the golden files")
	only   = flag.String("fixtures", "./...", "the fixture packages to check")
)

// Each folder of testdata is a module: one on current libraries, one on old ones.
func fixtureModules(t *testing.T) []string {
	t.Helper()
	var dirs []string
	for _, name := range []string{"fixtures", "legacy"} {
		dir, err := filepath.Abs(filepath.Join("..", "testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(filepath.Join(dir, strings.TrimSuffix(*only, "..."))); err == nil {
			dirs = append(dirs, dir)
		}
	}
	if len(dirs) == 0 {
		t.Fatalf("no fixtures match %s", *only)
	}
	return dirs
}

func currentFixtures(t testing.TB) string {
	t.Helper()
	dir, err := filepath.Abs("../testdata/fixtures")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

var strict = analyzers.Options{Strict: []string{"all"}}

// lint checks a fixture module, which must compile, with some of its files replaced.
func lint(t *testing.T, dir string, opts analyzers.Options, overlay map[string][]byte) *check.Result {
	t.Helper()
	return lintPackages(t, dir, *only, opts, overlay)
}

func lintPackages(t *testing.T, dir, pattern string, opts analyzers.Options, overlay map[string][]byte) *check.Result {
	t.Helper()
	return runSuite(t, dir, pattern, newSuite(t, opts), overlay)
}

// projectFolder matches a fixture with binaries and manifests. Any other package is a project by itself.
var projectFolder = regexp.MustCompile(`^.*[/\\]projects[/\\][^/\\]+`)

// lintProjects is like lintPackages, but also judges each project as a whole, as the command does.
func lintProjects(t *testing.T, dir, pattern string, strict []string, overlay map[string][]byte) *check.Result {
	t.Helper()
	rules, phase := projectSuite(t, dir, strict)
	rules = withEncodedFacts(t, rules, map[*analysis.Analyzer]*analysis.Analyzer{manifest.Analyzer: manifest.Analyzer})
	return runPhase(t, load.Config{Dir: dir, Patterns: []string{pattern}, Tests: true, Overlay: overlay}, rules, phase)
}

func projectSuite(t *testing.T, dir string, strict []string) ([]*analysis.Analyzer, *check.Phase) {
	t.Helper()
	project, err := suite.Open(config.Settings{Strict: strict})
	if err != nil {
		t.Fatal(err)
	}
	return suite.Analyzers(project), &check.Phase{Joiner: suite.Joiner(project), RootOf: func(pkgDir string) string {
		below := strings.TrimPrefix(pkgDir, dir)
		return dir + cmp.Or(projectFolder.FindString(below), below)
	}}
}

func runSuite(t *testing.T, dir, pattern string, rules []*analysis.Analyzer, overlay map[string][]byte) *check.Result {
	t.Helper()
	return runPhase(t, load.Config{Dir: dir, Patterns: []string{pattern}, Tests: true, Overlay: overlay}, rules, nil)
}

func runPhase(t *testing.T, cfg load.Config, rules []*analysis.Analyzer, phase *check.Phase) *check.Result {
	t.Helper()
	result, err := check.RunProject(cfg, rules, phase, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, failure := range result.Failures {
		t.Errorf("%s does not compile: %v", failure.Package, failure.Errors)
	}
	return result
}

func readFile(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// A fixture marks a line with `// LEVEL RULE "regexp"`. Every other line must be quiet.
var expectation = regexp.MustCompile(`// (error|warning|strict) (\w+) "([^"]*)"`)

var levelNamed = map[string]finding.Level{"error": finding.Error, "warning": finding.Warning, "strict": finding.Strict}

func TestFixtures(t *testing.T) {
	for _, dir := range fixtureModules(t) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			checkExpectations(t, lintProjects(t, dir, *only, nil, nil), "error", "warning")
			result := lintProjects(t, dir, *only, strict.Strict, nil)
			checkExpectations(t, result, "error", "warning", "strict")
			checkEvidence(t, result)
			checkFixes(t, dir, result)
		})
	}
}

func checkExpectations(t *testing.T, result *check.Result, levels ...string) {
	t.Helper()
	unexpected := slices.Clone(result.Findings)
	for _, file := range slices.Compact(result.Files) {
		for i, line := range strings.Split(string(readFile(t, file)), "\n") {
			for _, want := range expectation.FindAllStringSubmatch(line, -1) {
				if !slices.Contains(levels, want[1]) {
					continue
				}
				n := slices.IndexFunc(unexpected, func(f check.Finding) bool {
					return f.Start.Filename == file && f.Start.Line == i+1 && f.Rule == want[2] && f.Level == levelNamed[want[1]] &&
						regexp.MustCompile(want[3]).MatchString(f.Message)
				})
				if n < 0 {
					t.Errorf("%s:%d: with %v, no %s finding matches %q", file, i+1, levels, want[2], want[3])
				} else {
					unexpected = slices.Delete(unexpected, n, n+1)
				}
			}
		}
	}
	for _, f := range unexpected {
		t.Errorf("%s: with %v, unexpected %s: %s", f.Start, levels, f.Level.Severity(), f.Message)
	}
}

// applyFixes returns the files that have fixes, with only the fixes' own edits:
// go vet and golangci-lint tidy less than ctrlvet -fix does.
func applyFixes(t *testing.T, result *check.Result) map[string][]byte {
	t.Helper()
	edits, fixed := map[string][]patch.Edit{}, map[string][]byte{}
	for _, f := range result.Findings {
		if f.Fix != nil {
			edits[f.Fix.File.Name] = append(edits[f.Fix.File.Name], f.Fix.Edits...)
			fixed[f.Fix.File.Name] = f.Fix.File.Content
		}
	}
	for name, content := range fixed {
		var err error
		if fixed[name], err = patch.Apply(content, edits[name]); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
	}
	return fixed
}

// goesWithCode ends a fixture's comment on code that a fix deletes. All other comments must stay.
const goesWithCode = "(deleted too)"

// checkFixes compares the fixed files with their golden files, then compiles and lints them again.
func checkFixes(t *testing.T, dir string, result *check.Result) {
	t.Helper()
	fixed := applyFixes(t, result)
	for _, name := range result.Files {
		content, isFixed := fixed[name]
		golden := name + ".golden"
		if !isFixed {
			if _, err := os.Stat(golden); err == nil {
				t.Errorf("%s has a golden file but no fix", name)
			}
			continue
		}
		formatted, err := format.Source(content)
		if err != nil {
			t.Fatalf("%s does not parse after its fixes: %v\n%s", name, err, content)
		}
		if *update {
			if err := os.WriteFile(golden, formatted, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(formatted, readFile(t, golden)) {
			t.Errorf("%s differs from %s; run with -update and read the diff", name, filepath.Base(golden))
		}
		for _, comment := range comments(t, readFile(t, name)) {
			if !bytes.Contains(content, []byte(comment)) && !expectation.MatchString(comment) && !strings.HasSuffix(comment, goesWithCode) {
				t.Errorf("%s: the fixes lose the comment %s", name, comment)
			}
		}
	}

	// What remains was there before, and had no fix.
	unfixed := map[string]int{}
	key := func(f check.Finding) string { return fmt.Sprint(f.Start.Filename, " ", f.Rule) }
	for _, f := range result.Findings {
		if f.Fix == nil && !staysAfterFix(f) {
			unfixed[key(f)]++
		}
	}
	for _, f := range lintProjects(t, dir, *only, strict.Strict, fixed).Findings {
		if staysAfterFix(f) {
			continue
		}
		if unfixed[key(f)]--; unfixed[key(f)] < 0 || f.Fix != nil {
			t.Errorf("%s: after the fixes: %s", f.Start, f.Message)
		}
	}
}

// staysAfterFix recognises the warning about a finalizer that a webhook adds safely, which is what the fix of an unsafe one leaves.
func staysAfterFix(f check.Finding) bool {
	return f.Rule == "defaulterfinalizer" && f.Level != finding.Error && f.Fix == nil
}

func comments(t *testing.T, source []byte) []string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, group := range file.Comments {
		for _, comment := range group.List {
			texts = append(texts, comment.Text)
		}
	}
	return texts
}
