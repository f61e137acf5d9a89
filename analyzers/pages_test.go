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
	"api":  "example.com/fixtures/api",
	"maps": "maps", "os": "os", "slices": "slices", "sort": "sort", "strings": "strings", "time": "time",
	"appsv1":         "k8s.io/api/apps/v1",
	"batchv1":        "k8s.io/api/batch/v1",
	"meta":           "k8s.io/apimachinery/pkg/api/meta",
	"types":          "k8s.io/apimachinery/pkg/types",
	"utilruntime":    "k8s.io/apimachinery/pkg/util/runtime",
	"clientgoscheme": "k8s.io/client-go/kubernetes/scheme",
	"cache":          "k8s.io/client-go/tools/cache",
	"builder":        "sigs.k8s.io/controller-runtime/pkg/builder",
	"predicate":      "sigs.k8s.io/controller-runtime/pkg/predicate",
	"reconcile":      "sigs.k8s.io/controller-runtime/pkg/reconcile",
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
	if strings.Contains(code, "\nfunc main() {") {
		file = "package main\n\nimport (\n"
	}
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

// TestPages shows that each rule reports the faulty code on its page, and that the
// fixed code there compiles, is quiet, and is what the rule's fix gives if there is one.
func TestPages(t *testing.T) {
	t.Parallel()
	dir := currentFixtures(t)
	fileOf := func(rule string) string { return filepath.Join(dir, "pages", rule, "example.go") }
	pages, faulty, mended := map[string]string{}, map[string][]byte{}, map[string][]byte{}
	readme := string(readFile(t, "../README.md"))
	for _, rule := range analyzers.All() {
		if rule.Name == "ctrlvet" {
			continue
		}
		pages[rule.Name] = rule.Doc
		faulty[fileOf(rule.Name)], mended[fileOf(rule.Name)] = withImports(example(t, rule.Doc, "Faulty code")), withImports(example(t, rule.Doc, "Fixed code"))
		for _, heading := range []string{"What the server does", "When it stays quiet", "When the fix is withheld"} {
			if !strings.Contains(rule.Doc, "\n## "+heading+"\n") {
				t.Errorf("the page of %s lacks %q", rule.Name, heading)
			}
		}
		if !strings.Contains(readme, "(docs/rules/"+rule.Name+".md)") {
			t.Errorf("the README does not list %s", rule.Name)
		}
	}

	result := lintProjects(t, dir, "./pages/...", nil, faulty)
	fixed := applyFixes(t, result)
	for rule, page := range pages {
		if !slices.ContainsFunc(result.Findings, func(f check.Finding) bool { return f.Rule == rule && f.Start.Filename == fileOf(rule) }) {
			t.Errorf("%s does not report its own example", rule)
		}
		if fixed[fileOf(rule)] == nil {
			if !strings.Contains(page, "\n## When the fix is withheld\n\nAlways") {
				t.Errorf(`%s has no fix for its example, so "When the fix is withheld" must start with "Always"`, rule)
			}
			continue
		}
		formatted, err := format.Source(fixed[fileOf(rule)])
		if err != nil {
			t.Fatalf("%s: %v", rule, err)
		}
		if _, got, _ := strings.Cut(string(formatted), "\n)\n\n"); got != example(t, page, "Fixed code") {
			t.Errorf("the fix of %s differs from its page. It gives:\n%s", rule, got)
		}
	}
	for _, f := range slices.DeleteFunc(lintProjects(t, dir, "./pages/...", nil, mended).Findings, staysAfterFix) {
		t.Errorf("%s: after the fix: %s", f.Start, f.Message)
	}
}
