package analyzers_test

import (
	"fmt"
	"go/format"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/analyzers"
	"github.com/ctrlvet/ctrlvet/internal/check"
)

// The examples on the pages leave out their imports.
var usualImports = map[string]string{
	"context": "context", "errors": "errors", "fmt": "fmt", "http": "net/http", "json": "encoding/json", "log": "log", "reflect": "reflect",
	"api":            "example.com/fixtures/api",
	"admissionv1":    "k8s.io/api/admission/v1",
	"corev1":         "k8s.io/api/core/v1",
	"apierrors":      "k8s.io/apimachinery/pkg/api/errors",
	"metav1":         "k8s.io/apimachinery/pkg/apis/meta/v1",
	"runtime":        "k8s.io/apimachinery/pkg/runtime",
	"typedcorev1":    "k8s.io/client-go/kubernetes/typed/core/v1",
	"listers":        "k8s.io/client-go/listers/core/v1",
	"retry":          "k8s.io/client-go/util/retry",
	"ctrl":           "sigs.k8s.io/controller-runtime",
	"client":         "sigs.k8s.io/controller-runtime/pkg/client",
	"controllerutil": "sigs.k8s.io/controller-runtime/pkg/controller/controllerutil",
	"admission":      "sigs.k8s.io/controller-runtime/pkg/webhook/admission",
}

func withImports(code string) []byte {
	file := "package example\n\nimport (\n"
	for _, name := range slices.Sorted(maps.Keys(usualImports)) {
		if regexp.MustCompile(`(^|[^\w.])` + name + `\.[A-Z]`).MatchString(code) {
			file += fmt.Sprintf("\t%s %q\n", name, usualImports[name])
		}
	}
	return []byte(file + ")\n\n" + code)
}

// example returns the first block of Go under a heading of a page.
func example(t *testing.T, page, heading string) string {
	t.Helper()
	match := regexp.MustCompile("(?s)\n## " + heading + "\n.*?```go\n(.*?)```").FindStringSubmatch(page)
	if match == nil {
		t.Fatalf("no example under %q in:\n%s", heading, page)
	}
	return match[1]
}

// TestPages shows that each rule reports the faulty code on its page, and that
// its fix gives the fixed code there, which compiles and is quiet.
func TestPages(t *testing.T) {
	t.Parallel()
	dir := currentFixtures(t)
	fileOf := func(rule string) string { return filepath.Join(dir, "pages", rule, "example.go") }
	pages, faulty := map[string]string{}, map[string][]byte{}
	readme := string(readFile(t, "../README.md"))
	for _, rule := range analyzers.All() {
		if rule.Name == "ctrlvet" {
			continue
		}
		pages[rule.Name], faulty[fileOf(rule.Name)] = rule.Doc, withImports(example(t, rule.Doc, "Faulty code"))
		for _, heading := range []string{"What the server does", "When it stays quiet", "When the fix is withheld"} {
			if !strings.Contains(rule.Doc, "\n## "+heading+"\n") {
				t.Errorf("the page of %s lacks %q", rule.Name, heading)
			}
		}
		if !strings.Contains(readme, "(docs/rules/"+rule.Name+".md)") {
			t.Errorf("the README does not list %s", rule.Name)
		}
	}

	result := lintPackages(t, dir, "./pages/...", analyzers.Options{}, faulty)
	fixed := applyFixes(t, result)
	for rule, page := range pages {
		if !slices.ContainsFunc(result.Findings, func(f check.Finding) bool { return f.Rule == rule && f.Start.Filename == fileOf(rule) }) {
			t.Errorf("%s does not report its own example", rule)
		}
		formatted, err := format.Source(fixed[fileOf(rule)])
		if err != nil {
			t.Fatalf("%s: %v", rule, err)
		}
		if _, got, _ := strings.Cut(string(formatted), "\n)\n\n"); got != example(t, page, "Fixed code") {
			t.Errorf("the fix of %s differs from its page. It gives:\n%s", rule, got)
		}
	}
	for _, f := range slices.DeleteFunc(lintPackages(t, dir, "./pages/...", analyzers.Options{}, fixed).Findings, staysAfterFix) {
		t.Errorf("%s: after the fix: %s", f.Start, f.Message)
	}
}
