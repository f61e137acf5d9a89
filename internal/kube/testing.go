package kube

import (
	"go/types"
	"slices"
	"strings"
)

// testLibraries are the import paths, with all below them, of libraries that only tests and their helpers use.
var testLibraries = []string{
	"testing",
	"github.com/onsi/ginkgo", "github.com/onsi/gomega", "github.com/stretchr/testify", "gotest.tools",
	"github.com/golang/mock", "go.uber.org/mock", "github.com/cucumber/godog", "gopkg.in/check.v1",
	runtimeRoot + "/pkg/envtest", "sigs.k8s.io/e2e-framework", clusterAPIRoot + "/test",
	"k8s.io/kubernetes/test", "knative.dev/pkg/test", "knative.dev/reconciler-test", "github.com/gruntwork-io/terratest",
}

// IsForTests reports whether obj belongs to a test library. The functions by which a program asks if it is under test do not count.
func IsForTests(obj types.Object) bool {
	path := PathOf(obj)
	return Name(obj) != "testing.Testing" && Name(obj) != "testing.Init" && slices.ContainsFunc(testLibraries, func(library string) bool {
		rest, ok := strings.CutPrefix(path, library)
		return ok && (rest == "" || rest[0] == '/')
	})
}

// IsFakeClient reports whether t is a fake clientset or a part of one. Those of client-go and
// of every generated clientset, the dynamic one included, are built on one type.
func IsFakeClient(t types.Type) bool {
	const fakes = "k8s.io/client-go/testing"
	field, _, _ := types.LookupFieldOrMethod(t, true, nil, "Fake")
	if field == nil {
		return false
	}
	// The client of one resource has its group's client in that field.
	inner, _, _ := types.LookupFieldOrMethod(field.Type(), true, nil, "Fake")
	return Is(field.Type(), fakes, "Fake") || inner != nil && Is(inner.Type(), fakes, "Fake")
}

// MakesFakeClient reports whether fn belongs to controller-runtime's fake client, whose type is hidden behind an interface.
func MakesFakeClient(fn types.Object) bool { return PathOf(fn) == ClientPath+"/fake" }

// IsTestDouble reports whether t is a struct that holds a mock, a fake client or a test's state.
func IsTestDouble(t types.Type) bool {
	fields, ok := pointee(t).Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool {
		name := Named(field.Type())
		return name != nil && IsForTests(name) || IsFakeClient(field.Type())
	}) || IsFakeClient(t)
}
