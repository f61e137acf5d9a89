package kube

import (
	"go/types"
	"slices"
	"strings"
)

const templateMetadata = Spec + ".Template." + Metadata

// OptionalMaps returns the selectors of the maps of a type that JSON leaves out when they are empty, and that code adds entries to.
func OptionalMaps(t types.Type) (selectors []string) {
	all := []string{"Labels", "Annotations"}
	switch {
	case IsCore(t, "Secret", "ConfigMap"):
		all = []string{Labels, Annotations, "Data", "BinaryData", "StringData"}
	case IsUnstructured(t), types.IsInterface(t) && IsObjectLike(t):
		return []string{Labels, Annotations}
	case !IsMetadata(t):
		all = []string{Labels, Annotations, templateMetadata + ".Labels", templateMetadata + ".Annotations"}
	}
	return slices.DeleteFunc(all, func(selector string) bool { return MapAt(t, selector) == nil })
}

// alwaysFilled lists, by built-in kind, the maps that the API server or Kubernetes' own controllers put an entry into, or that validation demands.
var alwaysFilled = map[string]string{
	"Namespace": Labels, "Node": Labels + " " + Annotations, "EndpointSlice": Labels, "ControllerRevision": Labels,
	"Deployment": Annotations + " " + templateMetadata + ".Labels", "DaemonSet": Annotations + " " + templateMetadata + ".Labels",
	"ReplicaSet": Labels + " " + Annotations + " " + templateMetadata + ".Labels", "Job": Labels + " " + templateMetadata + ".Labels",
	"StatefulSet": templateMetadata + ".Labels",
}

// IsAlwaysFilled reports whether stored objects of a built-in kind have entries in the map at a selector.
func IsAlwaysFilled(kind, selector string) bool {
	return slices.Contains(strings.Fields(alwaysFilled[kind]), selector)
}

// IsMostlyAnnotated reports whether Kubernetes' own controllers annotate the objects of a built-in kind once they are in use.
func IsMostlyAnnotated(kind string) bool {
	return kind == "PersistentVolume" || kind == "PersistentVolumeClaim"
}

// MakesPredicate reports whether fn turns a test of an object into a filter of watch events.
func MakesPredicate(fn types.Object) bool { return PathOf(fn) == runtimeRoot+"/pkg/predicate" }

// MapTestedBy returns the field of ObjectMeta in which fn looks for a key, or "".
func MapTestedBy(fn types.Object) string {
	return map[string]string{MetaPath + ".HasLabel": "Labels", MetaPath + ".HasAnnotation": "Annotations"}[Name(fn)]
}

// CopiesEntries reports whether fn stores the entries of its second argument in its first, which is a map.
func CopiesEntries(fn types.Object) bool {
	return strings.TrimPrefix(Name(fn), "golang.org/x/exp/") == "maps.Copy"
}

// MetadataSetter returns the function of [MetaPath] that makes a map of ObjectMeta if need be and sets one key, or "".
func MetadataSetter(field string) string {
	return map[string]string{"Labels": "SetMetaDataLabel", "Annotations": "SetMetaDataAnnotation"}[field]
}
