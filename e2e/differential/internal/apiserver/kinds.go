package apiserver

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// A Kind is one that the server knows.
type Kind string

// Widget is a custom resource. The others are built in.
const (
	Widget    Kind = "Widget"
	Pod       Kind = "Pod"
	Node      Kind = "Node"
	ConfigMap Kind = "ConfigMap"
)

// Kinds lists them all.
var Kinds = []Kind{Widget, Pod, Node, ConfigMap}

// GroupVersionKind returns the kind's full name.
func (k Kind) GroupVersionKind() schema.GroupVersionKind {
	if k == Widget {
		return api.GroupVersion.WithKind(string(k))
	}
	return corev1.SchemeGroupVersion.WithKind(string(k))
}

// Resource returns the kind's name in URLs.
func (k Kind) Resource() schema.GroupVersionResource {
	return k.GroupVersionKind().GroupVersion().WithResource(strings.ToLower(string(k)) + "s")
}

// New returns an empty object of the kind's Go type.
func (k Kind) New() runtime.Object {
	obj, err := api.Scheme.New(k.GroupVersionKind())
	utilruntime.Must(err)
	return obj
}

// RESTMapper saves a client from discovery, which the server does not offer.
func RESTMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	for _, kind := range Kinds {
		scope := meta.RESTScopeNamespace
		if kind == Node {
			scope = meta.RESTScopeRoot
		}
		mapper.Add(kind.GroupVersionKind(), scope)
	}
	return mapper
}
