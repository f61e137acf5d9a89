package kube

import (
	"go/types"
	"slices"
	"strings"
)

// What makes, holds and fills schemes. Functions and variables are spelt as by [Name].
const (
	NewScheme          = objectsPath + ".NewScheme"
	ClientGoSchemePath = "k8s.io/client-go/kubernetes/scheme"
	GlobalScheme       = ClientGoSchemePath + ".Scheme"
	MustPath           = "k8s.io/apimachinery/pkg/util/runtime"

	schemeBuilderPath = runtimeRoot + "/pkg/scheme"
)

// IsScheme reports whether t is a scheme, or points to one.
func IsScheme(t types.Type) bool { return Is(t, objectsPath, "Scheme") }

// IsSchemeBuilder reports whether t collects registrations, which its AddToScheme applies.
func IsSchemeBuilder(t types.Type) bool {
	return Is(t, objectsPath, "SchemeBuilder") || Is(t, schemeBuilderPath, "Builder")
}

// IsInstaller reports whether t is a function like AddToScheme, which takes only a scheme.
func IsInstaller(t types.Type) bool {
	sig, ok := t.Underlying().(*types.Signature)
	return ok && sig.Params().Len() == 1 && IsScheme(sig.Params().At(0).Type()) &&
		(sig.Results().Len() == 0 || sig.Results().Len() == 1 && IsError(firstResult(sig)))
}

// YieldsInstallers reports whether t is an installer, a builder, a collection of them, or a function that returns any of these.
func YieldsInstallers(t types.Type) bool {
	if sig, ok := t.Underlying().(*types.Signature); ok && !IsInstaller(t) {
		t = firstResult(sig)
	}
	if collection, ok := t.Underlying().(interface{ Elem() types.Type }); ok && !IsSchemeBuilder(t) {
		t = collection.Elem()
	}
	return IsInstaller(t) || IsSchemeBuilder(t)
}

// Registers returns the first operand of a function that is an object to register, or 0. A receiver counts as 0.
// The receiver is a scheme, unless the registration waits in a builder.
func Registers(name string) (first int, inBuilder bool) {
	switch name {
	case objectsPath + ".Scheme.AddKnownTypes", objectsPath + ".Scheme.AddKnownTypeWithName", objectsPath + ".Scheme.AddUnversionedTypes":
		return 2, false
	case schemeBuilderPath + ".Builder.Register":
		return 1, true
	}
	return 0, false
}

// ProbesScheme reports whether a function tells its caller that a scheme lacks a kind.
func ProbesScheme(name string) bool {
	short, ok := strings.CutPrefix(name, objectsPath+".")
	return ok && slices.Contains([]string{"IsNotRegisteredError", "Scheme.Recognizes", "Scheme.IsGroupRegistered", "Scheme.IsVersionRegistered"}, short)
}

// LeavesSchemes reports whether a library function is known to register no kind, other than as [Registers] says or through a builder.
func LeavesSchemes(name string) bool {
	return hasPrefix(name, runtimeRoot, "k8s.io/apimachinery/", recordPath, eventsPath, "k8s.io/client-go/tools/reference", "k8s.io/client-go/rest")
}

// InControllerRuntime reports whether a function belongs to controller-runtime.
func InControllerRuntime(name string) bool { return hasPrefix(name, runtimeRoot) }

// A Lookup is a call other than a request that fails unless a scheme has the kind of an operand.
type Lookup struct {
	Object, Scheme int
	ByManager      bool // the operand Scheme is a manager or one of its builders
}

// Lookups are known by name.
var Lookups = map[string]Lookup{
	SetControllerReference: {Object: 0, Scheme: 2},
	SetOwnerReference:      {Object: 0, Scheme: 2},
	runtimeRoot + "/pkg/handler.EnqueueRequestForOwner":      {Object: 2},
	runtimeRoot + "/pkg/handler.TypedEnqueueRequestForOwner": {Object: 2},
	runtimeBuilderPath + ".WebhookBuilder.For":               {Object: 1, ByManager: true},
	runtimeBuilderPath + ".WebhookManagedBy":                 {Object: 1, ByManager: true},
}

// IsCoreAPI reports whether a package is one of k8s.io/api, each of which registers its own kinds and no others.
func IsCoreAPI(path string) bool { return hasPrefix(path, "k8s.io/api/") }

// InClientGoScheme reports whether client-go registers the kinds of a package.
func InClientGoScheme(path string) bool {
	return IsCoreAPI(path) && !hasPrefix(path, "k8s.io/api/admission/", "k8s.io/api/apidiscovery/", "k8s.io/api/imagepolicy/")
}
