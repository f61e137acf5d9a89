package kube

import (
	"go/types"
	"slices"
	"strings"
)

// The fields of a reconciler's result.
const (
	RequeueNow   = "Requeue"
	RequeueAfter = "RequeueAfter"
)

// IsReconcileRequest reports whether t names the object that a reconciler is run for.
func IsReconcileRequest(t types.Type) bool { return Is(t, reconcilePath, "Request") }

// ReadsForReconciler reports whether fn makes a reconciler that reads the request's object, and passes it to fn's last argument.
func ReadsForReconciler(fn types.Object) bool { return Name(fn) == reconcilePath+".AsReconciler" }

// TestsNotFound reports whether fn asks if an error means that the object does not exist.
func TestsNotFound(fn types.Object) bool { return Name(fn) == ErrorsPath+".IsNotFound" }

// DropsNotFound reports whether fn returns nil for such an error.
func DropsNotFound(fn types.Object) bool { return Name(fn) == ClientPath+".IgnoreNotFound" }

// A BuilderStep is what a call does to a controller that is being built.
type BuilderStep uint8

// The steps. With the zero value, a function is none of the builder's.
const (
	StartsController BuilderStep = iota + 1
	NamesOwnKind
	WatchesOtherKind
	FiltersAllWatches
	TakesReconciler
	SetsOption
)

// BuilderStepOf says what fn does to a controller that is being built.
func BuilderStepOf(fn types.Object) BuilderStep {
	switch name := Name(fn); {
	case name == runtimeRoot+".NewControllerManagedBy", name == builderPath+".ControllerManagedBy":
		return StartsController
	case PathOf(fn) != builderPath || receiverOf(fn) == nil || !Is(receiverOf(fn), builderPath, "Builder", "TypedBuilder"):
		return 0
	case fn.Name() == "For":
		return NamesOwnKind
	case hasPrefix(fn.Name(), "Owns", "Watches"):
		return WatchesOtherKind
	case fn.Name() == "WithEventFilter":
		return FiltersAllWatches
	case fn.Name() == "Complete", fn.Name() == "Build":
		return TakesReconciler
	}
	return SetsOption
}

const predicatePath = runtimeRoot + "/pkg/predicate"

// CombinesPredicates reports whether fn makes a filter that passes an event if all its arguments do.
func CombinesPredicates(fn types.Object) bool {
	return Name(fn) == builderPath+".WithPredicates" || PathOf(fn) == predicatePath && (fn.Name() == "And" || fn.Name() == "Or")
}

// IsUpdatePredicate reports whether t is one of the library's filters that only look at updates, such as GenerationChangedPredicate.
func IsUpdatePredicate(t types.Type) bool {
	return packageOfType(t) == predicatePath && strings.HasSuffix(Named(t).Name(), "ChangedPredicate")
}

// IsPredicateFuncs reports whether t is the filter that has a function field for each sort of event.
func IsPredicateFuncs(t types.Type) bool { return Is(t, predicatePath, "Funcs", "TypedFuncs") }

// AddsFinalizer reports whether fn puts its second argument among the finalizers of its first, and says whether it was missing.
func AddsFinalizer(fn types.Object) bool { return Name(fn) == ControllerUtilPath+".AddFinalizer" }

// TestsFinalizer reports whether fn says if its second argument is among the finalizers of its first.
func TestsFinalizer(fn types.Object) bool { return Name(fn) == ControllerUtilPath+".ContainsFinalizer" }

// DeletesObjects reports whether fn is a method by which a client of any style deletes one object or many.
func DeletesObjects(fn types.Object, sig *types.Signature) bool {
	if fn == nil || !slices.Contains([]string{"Delete", "DeleteAllOf", "DeleteCollection"}, fn.Name()) || sig.Params().Len() == 0 {
		return false
	}
	options, isList := sig.Params().At(sig.Params().Len() - 1).Type().(*types.Slice)
	return takes(sig, MetaPath, "DeleteOptions") || isList && packageOfType(options.Elem()) == ClientPath
}

// SetsCondition reports whether fn puts its second argument in a list of conditions, and keeps the old time unless the status changes.
func SetsCondition(fn types.Object) bool { return Name(fn) == apiMetaPath+".SetStatusCondition" }

// ComparesDeeply reports whether fn says if its last two arguments have the same content.
func ComparesDeeply(fn types.Object) bool {
	return slices.Contains([]string{"reflect.DeepEqual", "k8s.io/apimachinery/third_party/forked/golang/reflect.Equalities.DeepEqual"}, Name(fn))
}

// InformerPath is the package of informers, and Tombstone the type in which they hand over an object whose deletion they missed.
const (
	InformerPath = cachePath
	Tombstone    = "DeletedFinalStateUnknown"
)

// The fields of the informers' handlers that are given tombstones, and the one that holds a filtered handler.
const (
	DeleteHandler   = "DeleteFunc"
	HandlerFilter   = "FilterFunc"
	FilteredHandler = "Handler"
)

// IsEventHandler reports whether t is the interface that an informer calls, or one of the library's structs that have it.
func IsEventHandler(t types.Type) bool {
	return IsHandlerFuncs(t) || Is(t, cachePath, "ResourceEventHandler")
}

// FailsForTombstone reports whether fn returns an error, and nothing else, for a tombstone in the place of an object.
func FailsForTombstone(fn types.Object) bool {
	return slices.Contains([]string{apiMetaPath + ".Accessor", cachePath + ".MetaNamespaceKeyFunc", cachePath + ".ObjectToName"}, Name(fn))
}

// ReportsError reports whether fn is one of the functions by which controllers log an error that they cannot return.
func ReportsError(fn types.Object) bool {
	return strings.HasPrefix(Name(fn), "k8s.io/apimachinery/pkg/util/runtime.HandleError")
}

// IsInformerOptions reports whether t is the struct from which an informer is made, with its handler.
func IsInformerOptions(t types.Type) bool { return Is(t, cachePath, "InformerOptions") }
