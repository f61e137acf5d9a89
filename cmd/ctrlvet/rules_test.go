package main

import (
	"bytes"
	"go/format"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/suite"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// withRules runs the command with the real rules, and returns its standard output.
func withRules(t *testing.T, want exitCode, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if code := run(args, suite.Analyzers, &stdout, &stderr); code != want {
		t.Fatalf("ctrlvet %q exited with %d, want %d\n%s%s", args, code, want, &stdout, &stderr)
	}
	return stdout.String()
}

// places reduces text output to the file, line and rule of each finding.
func places(text string) (found []string) {
	for _, match := range regexp.MustCompile(`(?m)^(\S.*\.go:\d+):\d+: .* (\(\w+\))$`).FindAllStringSubmatch(text, -1) {
		found = append(found, filepath.ToSlash(match[1])+" "+match[2])
	}
	return found
}

func TestDemoIsFoundAndFixed(t *testing.T) {
	dir := t.TempDir()
	testmodule.Copy(t, dir, "../../examples/operator")
	want := []string{
		"controller/reconciler.go:27 (rbac)", "controller/reconciler.go:31 (patchbase)", "upgrade/upgrade.go:31 (listupdate)",
		"webhook/defaulter.go:18 (defaulterfinalizer)", "webhook/mutator.go:29 (webhookconflict)",
	}
	if got := places(withRules(t, exitFindings, "-C", dir)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	// The finalizer is still added at admission, which is a warning.
	if got := withRules(t, exitFindings, "-C", dir, "-fix"); len(places(got)) != 1 || !strings.Contains(got, "adds a finalizer at admission") {
		t.Errorf("after -fix:\n%s", got)
	}
	if diff := withRules(t, exitClean, "-C", dir, "-severity=error", "-diff"); diff != "" {
		t.Errorf("a second run would change more:\n%s", diff)
	}
}

func TestRuleFlags(t *testing.T) {
	dir := testmodule.Operator(t, "../..")
	for flag, want := range map[string]struct{ present, absent string }{
		"-disable=listupdate": {"(brokenretry)", "(listupdate)"},
		"-enable=listupdate":  {"(listupdate)", "(brokenretry)"},
		"-strict=listupdate":  {"strict_test.go", "ignored.go"},
		"-severity=warning":   {"requeued.go", "strict_test.go"},
		"-severity=error":     {"across.go", "requeued.go"},
		"-strict=brokenretry": {"across.go", "strict_test.go"},
	} {
		got := strings.Join(places(withRules(t, exitFindings, "-C", dir, flag, "./sweep")), "\n")
		if !strings.Contains(got, want.present) || strings.Contains(got, want.absent) {
			t.Errorf("%s: want %s but not %s in\n%s", flag, want.present, want.absent, got)
		}
	}
}

func TestSeverityErrorFixesErrorsOnly(t *testing.T) {
	dir := testmodule.Operator(t, "../..")
	before := testmodule.GoFiles(t, dir)
	// The misspelt ignore comment remains.
	if out := withRules(t, exitFindings, "-C", dir, "-strict", "-severity=error", "-fix", "./sweep"); strings.Contains(out, ": warning: ") {
		t.Errorf("a warning is shown:\n%s", out)
	}
	after := testmodule.GoFiles(t, dir)
	for file, want := range map[string]bool{"sweep/sweep.go": true, "sweep/requeued.go": false, "sweep/strict_test.go": false} {
		if changed := after[file] != before[file]; changed != want {
			t.Errorf("%s changed: %t", file, changed)
		}
	}
}

// TestSourceForms checks that the way a file is saved changes neither findings nor fixes.
func TestSourceForms(t *testing.T) {
	original := testmodule.Operator(t, "../..")
	sources := testmodule.GoFiles(t, original)
	wantText := withRules(t, exitFindings, "-C", original)
	withRules(t, exitFindings, "-C", original, "-fix") // the misspelt ignore comment remains
	wantFixed := testmodule.GoFiles(t, original)
	if maps.Equal(sources, wantFixed) {
		t.Fatal("nothing was fixed")
	}
	foreignNames := regexp.MustCompile(`\b(deployment|pod|secret|old)\b`)
	for name, form := range map[string]struct {
		convert   func(string) string
		formatted bool // so the fixed file must be exactly the converted one
		invisible bool // so the output must be exactly the same
	}{
		"CRLF":        {func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }, true, true},
		"BOM":         {func(s string) string { return "\uFEFF" + s }, true, true},
		"unformatted": {strings.NewReplacer("\t", "  ", " := ", ":=", " {\n", "{  \n").Replace, false, false},
		"non-ASCII":   {func(s string) string { return foreignNames.ReplaceAllString(s, "${1}é名") }, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "my prójects", "an operator")
			for _, file := range []string{"go.mod", "go.sum"} {
				testmodule.Write(t, filepath.Join(dir, file), testmodule.Read(t, original, file))
			}
			for file, src := range sources {
				testmodule.Write(t, filepath.Join(dir, file), form.convert(src))
			}
			if got := withRules(t, exitFindings, "-C", dir); !slices.Equal(places(got), places(wantText)) || form.invisible && got != wantText {
				t.Errorf("got\n%s\nwant\n%s", got, wantText)
			}
			withRules(t, exitFindings, "-C", dir, "-fix")
			for file, got := range testmodule.GoFiles(t, dir) {
				want := form.convert(wantFixed[file])
				if !form.formatted {
					got, want = gofmt(t, got), gofmt(t, want)
				}
				if got != want {
					t.Errorf("%s after -fix:\n%s\nwant:\n%s", file, got, want)
				}
			}
		})
	}
}

func gofmt(t *testing.T, src string) string {
	t.Helper()
	out, err := format.Source([]byte(src))
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

// No rule runs on a dependency, so this tests the loader alone.
func TestStandardLibraryLoads(t *testing.T) {
	if out := withRules(t, exitClean, "-strict", "std"); out != "" {
		t.Error(out)
	}
}

func TestHelp(t *testing.T) {
	help := withRules(t, exitClean, "help")
	for _, rule := range allRules() {
		if !strings.Contains(help, "\n  "+rule.Name+" ") || !strings.Contains(withRules(t, exitClean, "help", rule.Name), rule.Doc) {
			t.Errorf("help lacks %s", rule.Name)
		}
	}
	if withRules(t, exitClean, "-h") != help {
		t.Error("-h differs from help")
	}
}

func TestManualShowsRealOutput(t *testing.T) {
	printed := withRules(t, exitFindings, "-C", "../../examples/operator", "./upgrade") + withRules(t, exitFindings, "-C", "../../examples/operator", "-diff", "./upgrade")
	sample := regexp.MustCompile("(?s)```(?:text\n(upgrade/.*?)|diff\n(.*?))```")
	for _, page := range []string{"../../README.md", "../../docs/usage.md"} {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		samples := sample.FindAllStringSubmatch(string(content), -1)
		if len(samples) == 0 {
			t.Errorf("%s has no sample", page)
		}
		for _, match := range samples {
			if !strings.Contains(printed, match[1]+match[2]) {
				t.Errorf("%s has a sample that is not in the output:\n%s", page, printed)
			}
		}
	}
}

func TestManualShowsRealRole(t *testing.T) {
	if printed := withRules(t, exitClean, "-C", "../../examples/operator", "rbac", "-why"); !strings.Contains(testmodule.Read(t, "../../docs/rbac.md"), printed+"```") {
		t.Errorf("docs/rbac.md lacks\n%s", printed)
	}
}
