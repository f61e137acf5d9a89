package grammar

import (
	"fmt"
	"go/format"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

const module = "github.com/ctrlvet/ctrlvet/e2e"

// packages are those that a program may use. No variable has one of these names.
var packages = map[string]string{
	"context": "context",
	"errors":  "errors",
	"fmt":     "fmt",
	"http":    "net/http",
	"io":      "io",
	"json":    "encoding/json",
	"log":     "log",
	"slices":  "slices",
	"slog":    "log/slog",
	"sync":    "sync",
	"time":    "time",

	"admissionv1": "k8s.io/api/admission/v1",
	"apierrors":   "k8s.io/apimachinery/pkg/api/errors",
	"cache":       "k8s.io/client-go/tools/cache",
	"corev1":      "k8s.io/api/core/v1",
	"klog":        "k8s.io/klog/v2",
	"labels":      "k8s.io/apimachinery/pkg/labels",
	"listers":     "k8s.io/client-go/listers/core/v1",
	"metav1":      "k8s.io/apimachinery/pkg/apis/meta/v1",
	"retry":       "k8s.io/client-go/util/retry",
	"typedcorev1": "k8s.io/client-go/kubernetes/typed/core/v1",

	"admission":      "sigs.k8s.io/controller-runtime/pkg/webhook/admission",
	"client":         "sigs.k8s.io/controller-runtime/pkg/client",
	"controllerutil": "sigs.k8s.io/controller-runtime/pkg/controller/controllerutil",
	"reconcile":      "sigs.k8s.io/controller-runtime/pkg/reconcile",

	"api":   module + "/api",
	"env":   module + "/differential/internal/env",
	"ideal": module + "/differential/internal/ideal",
}

var qualifier = regexp.MustCompile(`\b([a-z]\w*)\.[A-Z]`)

// goFile adds the imports that the declarations need, and formats the file.
func goFile(header, declarations string) (string, error) {
	used := map[string]bool{}
	for _, match := range qualifier.FindAllStringSubmatch(declarations, -1) {
		used[match[1]] = true
	}
	var imports strings.Builder
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if importPath, ok := packages[name]; ok {
			if name == path.Base(importPath) {
				name = ""
			}
			fmt.Fprintf(&imports, "%s %q\n", name, importPath)
		}
	}
	source := fmt.Sprintf("%s\nimport (\n%s)\n\n%s", header, &imports, declarations)
	formatted, err := format.Source([]byte(source))
	if err != nil {
		return "", fmt.Errorf("%w in\n%s", err, source)
	}
	return string(formatted), nil
}
