package kube

import (
	"go/types"
	"path"
	"slices"
	"strings"
)

// Import paths that admission handlers use.
const (
	AdmissionPath = runtimeRoot + "/pkg/webhook/admission"
	ReviewPath    = "k8s.io/api/admission/v1"
	SchemaPath    = "k8s.io/apimachinery/pkg/runtime/schema"
	JSONPath      = "k8s.io/apimachinery/pkg/util/json"

	betaReviewPath = ReviewPath + "beta1"
)

// FinalizersPointer is the place of an object's finalizers in a JSON patch.
const FinalizersPointer = "/metadata/finalizers"

// IsControllerRuntime reports whether a package belongs to controller-runtime.
func IsControllerRuntime(path string) bool {
	return path == runtimeRoot || strings.HasPrefix(path, runtimeRoot+"/")
}

// ReviewAlias returns the usual name for an import of a version of the admission API.
func ReviewAlias(importPath string) string { return "admission" + path.Base(importPath) }

func isReviewType(t types.Type, name string) bool {
	return Is(t, ReviewPath, name) || Is(t, betaReviewPath, name)
}

// IsReview reports whether t is an AdmissionReview, which holds a request and a response.
func IsReview(t types.Type) bool { return isReviewType(t, "AdmissionReview") }

// IsRawRequest reports whether t is an AdmissionRequest.
func IsRawRequest(t types.Type) bool { return isReviewType(t, "AdmissionRequest") }

// IsRawResponse reports whether t is an AdmissionResponse.
func IsRawResponse(t types.Type) bool { return isReviewType(t, "AdmissionResponse") }

// IsRequest reports whether t is or embeds an AdmissionRequest, or is an AdmissionReview.
func IsRequest(t types.Type) bool { return IsReview(t) || embeds(t, IsRawRequest, maxEmbedding) }

// IsResponse reports whether t is or embeds an AdmissionResponse, or is an AdmissionReview.
func IsResponse(t types.Type) bool { return IsReview(t) || embeds(t, IsRawResponse, maxEmbedding) }

// maxEmbedding allows for a project's wrapper of a framework's wrapper, and ends recursive types.
const maxEmbedding = 3

func embeds(t types.Type, is func(types.Type) bool, depth int) bool {
	fields, ok := pointee(t).Underlying().(*types.Struct)
	if !ok || depth == 0 {
		return false
	}
	for field := range fields.Fields() {
		if field.Embedded() && embeds(field.Type(), is, depth-1) {
			return true
		}
	}
	return is(t)
}

// IsPatchList reports whether t is a list of JSON patch operations, as structs or as text.
func IsPatchList(t types.Type) bool {
	list, ok := t.Underlying().(*types.Slice)
	if !ok {
		return false
	}
	if name := Named(t); name != nil && strings.Contains(name.Name(), "Patch") {
		return true
	}
	has := func(name string) bool {
		obj, _, _ := types.LookupFieldOrMethod(list.Elem(), true, nil, name)
		return obj != nil
	}
	return has("Path") && (has("Op") || has("Operation"))
}

// IsDefaulter reports whether fn is the Default method of any version of controller-runtime.
func IsDefaulter(fn *types.Func) bool {
	recv, sig := receiverOf(fn), fn.Signature()
	if recv == nil || fn.Name() != "Default" {
		return false
	}
	if sig.Params().Len() == 0 {
		return sig.Results().Len() == 0 && IsObject(recv)
	}
	return sig.Params().Len() == 2 && IsContext(sig.Params().At(0).Type()) && IsObjectLike(sig.Params().At(1).Type()) &&
		sig.Results().Len() == 1 && IsError(sig.Results().At(0).Type())
}

// IsUpdateValidator reports whether fn is the ValidateUpdate method of any version of controller-runtime.
func IsUpdateValidator(fn *types.Func) bool {
	params, results := fn.Signature().Params(), fn.Signature().Results()
	return receiverOf(fn) != nil && fn.Name() == "ValidateUpdate" && params.Len() > 0 && results.Len() > 0 &&
		IsObjectLike(params.At(params.Len()-1).Type()) && IsError(results.At(results.Len()-1).Type())
}

// An Answer is the kind of response that a library function builds.
type Answer uint8

// The answers. With the zero value, the function is not known to build one.
const (
	Allows          Answer = iota + 1
	Patches                // allows, with a patch
	Denies                 // with 403
	DeniesWithCode         // with the code in its first argument
	AllowsOnRequest        // as its first argument says
)

var answers = map[string]Answer{
	"Allowed": Allows, "Patched": Patches, "PatchResponseFromRaw": Patches,
	"Denied": Denies, "Errored": DeniesWithCode, "ValidationResponse": AllowsOnRequest,
}

// AnswerOf says which response fn builds. Package webhook has the same functions as variables.
func AnswerOf(fn types.Object) Answer {
	if !IsControllerRuntime(PathOf(fn)) {
		return 0
	}
	return answers[fn.Name()]
}

// Decodes reports whether a function whose body is out of sight turns one form of a value into a typed one.
func Decodes(fn types.Object) bool {
	return fn != nil && hasPrefix(fn.Name(), "Decode", "Unmarshal", "FromUnstructured", "Convert")
}

// FailsOnlyIfMalformed reports whether fn returns no error for a request that the API server really sends.
func FailsOnlyIfMalformed(fn types.Object) bool {
	return fn != nil && (Decodes(fn) || hasPrefix(fn.Name(), "Marshal", "Encode", "ToUnstructured") ||
		slices.Contains([]string{"RequestFromContext", "Accessor", "GVKForObject"}, fn.Name()) ||
		strings.HasPrefix(fn.Name(), "Create") && strings.HasSuffix(fn.Name(), "Patch"))
}

// IsAddFinalizer reports whether fn adds the finalizer in its second argument to its first, unless it is there.
func IsAddFinalizer(fn types.Object) bool {
	return PathOf(fn) == ControllerUtilPath && strings.HasPrefix(fn.Name(), "AddFinalizer")
}

// A Part is a group of an object's fields that mean the same to an admission handler.
type Part uint8

// The parts.
const (
	Whole         Part = iota
	SettablePart       // spec, data and the like
	LabelPart          // labels and annotations
	ObservedPart       // status, owners and the like
	FinalizerPart      // metadata.finalizers
	VersionPart        // metadata.resourceVersion
	DeletionPart       // metadata.deletionTimestamp
	CreationPart       // what is empty until the object is stored
	IdentityPart       // what no update can change
	PartCount
)

// PartOf returns the part that a field of an object, or of its metadata, belongs to.
func PartOf(field string) Part {
	switch field {
	case Metadata, "Object":
		return Whole
	case Status, "OwnerReferences", "Generation", "ManagedFields":
		return ObservedPart
	case "Labels", "Annotations":
		return LabelPart
	case "Finalizers":
		return FinalizerPart
	case "ResourceVersion":
		return VersionPart
	case "DeletionTimestamp":
		return DeletionPart
	case "CreationTimestamp", "UID":
		return CreationPart
	case "Name", "Namespace", "GenerateName", "TypeMeta", "ObjectKind", "Kind", "APIVersion":
		return IdentityPart
	}
	return SettablePart
}

// PartReadBy returns the part that a function whose body is out of sight reads of an object.
func PartReadBy(fn types.Object) Part {
	switch {
	case fn == nil:
		return SettablePart
	case strings.Contains(fn.Name(), "Finalizer"):
		return FinalizerPart
	case hasPrefix(fn.Name(), "ObjectKeyFrom", "GroupVersionKind", "GVKFor", "MetaNamespaceKeyFunc"):
		return IdentityPart
	case strings.HasPrefix(fn.Name(), "Get") && receiverOf(fn) != nil:
		return PartOf(strings.TrimPrefix(fn.Name(), "Get"))
	}
	return SettablePart
}
