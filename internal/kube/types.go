// Package kube knows what Kubernetes code means: which calls read and write,
// what library functions do to their arguments, and who retries. It works on
// types alone, and is the only package that spells a Kubernetes import path.
package kube

import (
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// Import paths.
const (
	ClientPath         = runtimeRoot + "/pkg/client"
	ControllerUtilPath = runtimeRoot + "/pkg/controller/controllerutil"
	MetaPath           = "k8s.io/apimachinery/pkg/apis/meta/v1"
	ErrorsPath         = "k8s.io/apimachinery/pkg/api/errors"
	LabelsPath         = "k8s.io/apimachinery/pkg/labels"
	RetryPath          = "k8s.io/client-go/util/retry"

	runtimeRoot      = "sigs.k8s.io/controller-runtime"
	reconcilePath    = runtimeRoot + "/pkg/reconcile"
	eventPath        = runtimeRoot + "/pkg/event"
	typesPath        = "k8s.io/apimachinery/pkg/types"
	unstructuredPath = MetaPath + "/unstructured"
	apiMetaPath      = "k8s.io/apimachinery/pkg/api/meta"
	waitPath         = "k8s.io/apimachinery/pkg/util/wait"
	cachePath        = "k8s.io/client-go/tools/cache"
	recordPath       = "k8s.io/client-go/tools/record"
	eventsPath       = "k8s.io/client-go/tools/events"
	workqueuePath    = "k8s.io/client-go/util/workqueue"
	corePath         = "k8s.io/api/core/v1"
	clusterAPIRoot   = "sigs.k8s.io/cluster-api"
)

// IsAPI reports whether an import path is that of Kubernetes objects, clients or
// webhooks, and not of a general library such as klog.
func IsAPI(path string) bool {
	return slices.ContainsFunc([]string{
		runtimeRoot, "k8s.io/api", "k8s.io/apimachinery", "k8s.io/client-go", "k8s.io/apiserver", "k8s.io/apiextensions-apiserver",
	}, func(root string) bool { return strings.HasPrefix(path+"/", root+"/") })
}

// Fields that every object has, spelt as selectors from the object.
const (
	TypeMeta          = "TypeMeta"
	Metadata          = "ObjectMeta"
	Finalizers        = Metadata + ".Finalizers"
	OwnerReferences   = Metadata + ".OwnerReferences"
	Labels            = Metadata + ".Labels"
	Annotations       = Metadata + ".Annotations"
	ResourceVersion   = Metadata + ".ResourceVersion"
	ObjectName        = Metadata + ".Name"
	GenerateName      = Metadata + ".GenerateName"
	ManagedFields     = Metadata + ".ManagedFields"
	UID               = Metadata + ".UID"
	DeletionTimestamp = Metadata + ".DeletionTimestamp"
	Content           = "Object" // all of an unstructured object
	Spec              = "Spec"
	Status            = "Status"
	Conditions        = Status + ".Conditions"
)

// LastApplied is the annotation in which kubectl keeps a copy of an object, for itself alone.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// Named returns the declaration of t, or of the type that t points to, or nil.
func Named(t types.Type) *types.TypeName {
	if named, ok := types.Unalias(pointee(t)).(*types.Named); ok {
		return named.Origin().Obj()
	}
	return nil
}

// Is reports whether t, or the type that t points to, is one of the named types of a package. t may be nil.
func Is(t types.Type, path string, names ...string) bool {
	obj := Named(t)
	return obj != nil && PathOf(obj) == path && slices.Contains(names, obj.Name())
}

// PathOf returns the import path of the package that declares obj, or "".
func PathOf(obj types.Object) string {
	if obj == nil || obj.Pkg() == nil {
		return ""
	}
	return obj.Pkg().Path()
}

// Name returns "path.Func" or "path.Type.Method", or "" for nil.
func Name(obj types.Object) string {
	if obj == nil {
		return ""
	}
	if recv := receiverOf(obj); recv != nil && Named(recv) != nil {
		return PathOf(obj) + "." + Named(recv).Name() + "." + obj.Name()
	}
	return PathOf(obj) + "." + obj.Name()
}

func receiverOf(obj types.Object) types.Type {
	if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil {
		return fn.Signature().Recv().Type()
	}
	return nil
}

func pointee(t types.Type) types.Type {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		return p.Elem()
	}
	return t
}

// Method returns the exported method of t or *t with the given name, or nil.
func Method(t types.Type, name string) *types.Func {
	obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	fn, _ := obj.(*types.Func)
	return fn
}

// IsObject reports whether t, or the type that t points to, is a struct that
// the API server stores: a typed object or an unstructured one.
func IsObject(t types.Type) bool {
	metadata, _ := fieldOf(t, Metadata)
	kind, _ := fieldOf(t, TypeMeta)
	return kind != nil && metadata != nil && IsMetadata(metadata.Type()) || IsUnstructured(t)
}

// IsTypedObject reports whether t is an object whose type tells its kind. t may be nil.
func IsTypedObject(t types.Type) bool { return Named(t) != nil && IsObject(t) && !IsUnstructured(t) }

// fieldOf returns a field that the struct t, or the one that t points to, declares itself, with its tag, or nil.
func fieldOf(t types.Type, name string) (*types.Var, reflect.StructTag) {
	fields, ok := pointee(t).Underlying().(*types.Struct)
	for i := 0; ok && i < fields.NumFields(); i++ {
		if fields.Field(i).Name() == name {
			return fields.Field(i), reflect.StructTag(fields.Tag(i))
		}
	}
	return nil, ""
}

// KindName returns the kind of an object, or of the items of a list or a slice, or "" if the type does not tell.
func KindName(t types.Type) string {
	if items, _, _ := types.LookupFieldOrMethod(t, true, nil, "Items"); items != nil && !IsObject(t) {
		t = items.Type()
	}
	if list, ok := t.Underlying().(*types.Slice); ok {
		t = list.Elem()
	}
	if !IsTypedObject(t) {
		return ""
	}
	return Named(t).Name()
}

// IsMetadata reports whether t is ObjectMeta or a pointer to it.
func IsMetadata(t types.Type) bool { return Is(t, MetaPath, Metadata) }

// IsUnstructured reports whether t is an object that keeps its fields in a map.
func IsUnstructured(t types.Type) bool { return Is(t, unstructuredPath, "Unstructured") }

// IsMetadataOnly reports whether t is the type that holds the metadata of any kind. controller-runtime can patch it, but refuses to update it.
func IsMetadataOnly(t types.Type) bool { return Is(t, MetaPath, "PartialObjectMetadata") }

// IsObjectLike reports whether t is an object, or an interface or type parameter that stands for one.
func IsObjectLike(t types.Type) bool {
	return IsObject(t) || types.IsInterface(t) && (Method(t, "DeepCopyObject") != nil || Method(t, "GetResourceVersion") != nil)
}

// IsBuiltIn reports whether t is a kind that the API server itself defines.
func IsBuiltIn(t types.Type) bool {
	obj := Named(t)
	return obj != nil && hasPrefix(PathOf(obj), "k8s.io/api/", "k8s.io/apiextensions-apiserver/", "k8s.io/kube-aggregator/")
}

// IsCustomResource reports whether t is a kind that a definition declares. One that
// speaks protobuf, as custom resources cannot, has a server of its own, with its own rules.
func IsCustomResource(t types.Type) bool {
	if IsUnstructured(t) || IsBuiltIn(t) {
		return false
	}
	// ObjectMeta's methods are promoted to every kind.
	_, path, _ := types.LookupFieldOrMethod(t, true, nil, "MarshalToSizedBuffer")
	return len(path) != 1
}

// MisnamesStatus reports whether a kind's Status field is not what JSON calls status, or another field is.
// The server goes by the name in JSON.
func MisnamesStatus(t types.Type) bool {
	fields, ok := pointee(t).Underlying().(*types.Struct)
	for i := 0; ok && i < fields.NumFields(); i++ {
		name, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ",")
		if name != "" && (name == "status") != (fields.Field(i).Name() == Status) {
			return true
		}
	}
	return false
}

// IsNeverSent reports whether JSON leaves out a field of t, which is given by the names that lead to it.
func IsNeverSent(t types.Type, names []string) bool {
	if len(names) == 0 {
		return false
	}
	field, tag := fieldOf(t, names[0])
	return field != nil && (!field.Exported() || tag.Get("json") == "-" || IsNeverSent(field.Type(), names[1:]))
}

// IsCore reports whether t is one of the named kinds of the core API group.
func IsCore(t types.Type, kinds ...string) bool { return Is(t, corePath, kinds...) }

// IsData reports whether t could be an object or a part of one, unlike a client, a logger or a lock.
func IsData(t types.Type) bool {
	for range 4 { // enough for a pointer to a slice of pointers; the bound ends recursive types
		switch u := t.Underlying().(type) {
		case *types.Basic:
			return true
		case *types.Interface:
			return u.Empty() || IsObjectLike(t)
		case *types.Struct:
			for i := range u.NumFields() {
				if _, ok := reflect.StructTag(u.Tag(i)).Lookup("json"); ok {
					return true
				}
			}
			return Method(t, "DeepCopyInto") != nil
		case interface{ Elem() types.Type }:
			t = u.Elem()
		default:
			return false
		}
	}
	return false
}

// HasReconcileMethod reports whether t is a reconciler of controller-runtime.
func HasReconcileMethod(t types.Type) bool {
	method := Method(t, "Reconcile")
	return method != nil && method.Signature().Results().Len() == 2 && Is(method.Signature().Results().At(0).Type(), reconcilePath, "Result")
}

// IsError reports whether t is the error interface.
func IsError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

// IsContext reports whether t is context.Context.
func IsContext(t types.Type) bool { return Is(t, "context", "Context") }

func packageOfType(t types.Type) string {
	if obj := Named(t); obj != nil {
		return PathOf(obj)
	}
	return ""
}

// MapAt returns the type of the map that a selector such as ".Spec.Selector" leads to from a struct, or nil.
func MapAt(t types.Type, selector string) types.Type {
	for name := range strings.SplitSeq(strings.TrimPrefix(selector, "."), ".") {
		field, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		if field == nil {
			return nil
		}
		t = field.Type()
	}
	if _, ok := t.Underlying().(*types.Map); !ok {
		return nil
	}
	return t
}
