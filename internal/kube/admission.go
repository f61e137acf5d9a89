package kube

import (
	"cmp"
	"go/types"
	"path"
	"reflect"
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
	webhookPath    = runtimeRoot + "/pkg/webhook"
	machineryRoot  = "k8s.io/apimachinery/pkg"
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
func IsRequest(t types.Type) bool { return IsReview(t) || embeds(t, IsRawRequest, nil) }

// IsResponse reports whether t is or embeds an AdmissionResponse, or is an AdmissionReview.
func IsResponse(t types.Type) bool { return IsReview(t) || embeds(t, IsRawResponse, nil) }

func embeds(t types.Type, is func(types.Type) bool, outer []*types.Struct) bool {
	fields, ok := pointee(t).Underlying().(*types.Struct)
	if !ok || slices.Contains(outer, fields) {
		return false
	}
	for field := range fields.Fields() {
		if field.Embedded() && embeds(field.Type(), is, append(outer, fields)) {
			return true
		}
	}
	return is(t)
}

// IsStatusOrReason reports whether t is the status of a response, or the reason in that.
func IsStatusOrReason(t types.Type) bool { return Is(t, MetaPath, "Status", "StatusReason") }

// OutranksConflict reports whether a constant is a reason with which IsConflict is false even for the code 409.
func OutranksConflict(t types.Type, reason string) bool {
	return slices.Contains([]string{"Forbidden", "Invalid", "BadRequest", "AlreadyExists", "InternalError", "Expired", "Gone"}, reason) && IsStatusOrReason(t)
}

// Forbids reports whether the denial that fn builds has the reason Forbidden.
// Before controller-runtime v0.15, the last parameter was the reason, and not the message.
func Forbids(fn types.Object) bool {
	sig, ok := fn.Type().Underlying().(*types.Signature)
	return ok && IsControllerRuntime(PathOf(fn)) && sig.Params().At(sig.Params().Len()-1).Name() == "message"
}

// IsPatchList reports whether t is a list of structs that JSON encodes as patch operations.
func IsPatchList(t types.Type) bool {
	list, ok := t.Underlying().(*types.Slice)
	return ok && hasJSONField(list.Elem(), "op") && hasJSONField(list.Elem(), "path")
}

func hasJSONField(t types.Type, want string) bool {
	fields, ok := pointee(t).Underlying().(*types.Struct)
	for i := 0; ok && i < fields.NumFields(); i++ {
		if name, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ","); name == want {
			return true
		}
	}
	return false
}

// IsOperationOrPath reports whether a field of t says what a JSON patch operation does, or where.
func IsOperationOrPath(t types.Type, field string) bool {
	return (field == "Operation" || field == "Op" || field == "Path") && IsPatchList(types.NewSlice(t))
}

// MakesDiff reports whether fn makes a JSON patch of the difference between its two arguments.
func MakesDiff(fn types.Object) bool {
	return fn != nil && (fn.Name() == "PatchResponseFromRaw" || fn.Name() == "CreatePatch") && RoleOf(fn) != 0
}

// CreateValidatorBeside returns the ValidateCreate method of the type that has the given method, or nil.
func CreateValidatorBeside(method *types.Func) types.Object {
	found, _, _ := types.LookupFieldOrMethod(receiverOf(method), true, nil, "ValidateCreate")
	return found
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

// A Role is what a function whose body is out of sight does for an admission handler.
type Role uint8

// The roles. With the zero value, the function has none.
const (
	Allows          Role = iota + 1 // builds a response that allows
	Patches                         // builds one that allows, with a patch
	Denies                          // builds one that denies
	DeniesWithCode                  // builds one with the code in its first argument
	AllowsOnRequest                 // builds one that allows if its first argument says so
	Decodes                         // turns one form of a value into a typed one
	DecodesOld                      // decodes the old object of a request
	Conveys                         // returns its argument in another form, and fails for no request that the server sends
	Judges                          // gives a verdict on all its arguments together
	JoinsErrors                     // returns an error if it is given one
	MakesConflict                   // returns an error with status 409
	TestsZero                       // reports whether a time is unset
	Equates                         // reports whether its last two arguments are equal
	Orders                          // returns the sign of the difference of its two arguments
	Starts                          // runs a function in a group
	Gathers                         // returns the first error of a group
	Stashes                         // returns a context with a value under a key
	Retrieves                       // returns the value of a context under a key
	Complains                       // returns an entry for a list of errors
	Collects                        // returns an error if its arguments, or the list that they are, hold one
	FailsCall                       // answers an HTTP request with an error, and not with a review
)

var (
	responses = map[string]Role{
		"Allowed": Allows, "Patched": Patches, "PatchResponseFromRaw": Patches,
		"Denied": Denies, "Errored": DeniesWithCode, "ValidationResponse": AllowsOnRequest,
	}
	wranglerRequests = map[string]Role{"Request.DecodeObject": Decodes, "Request.DecodeOldObject": DecodesOld}
	diffs            = map[string]Role{"CreatePatch": Conveys, "CreateMergePatch": Conveys}
)

// roles adds to the table of libraries what matters only at admission, by import path and "Func" or "Type.Method".
var roles = map[string]map[string]Role{
	AdmissionPath:             responses,
	webhookPath:               responses, // as variables
	"knative.dev/pkg/webhook": {"MakeErrorStatus": Denies},

	"github.com/rancher/wrangler/pkg/webhook": wranglerRequests,
	"gomodules.xyz/jsonpatch":                 diffs,
	"github.com/evanphx/json-patch":           diffs,
	"github.com/mattbaird/jsonpatch":          diffs,

	"bytes":                 {"NewReader": Conveys, "NewBuffer": Conveys, "Equal": Equates, "Compare": Orders},
	"errors":                {"Join": Collects},
	aggregatesPath:          {"NewAggregate": Collects},
	"cmp":                   {"Compare": Orders},
	"context":               {"WithValue": Stashes, "Context.Value": Retrieves},
	"net/http":              {"Error": FailsCall},
	"reflect":               {"DeepEqual": Equates},
	"strings":               {"EqualFold": Equates, "Compare": Orders},
	"encoding/json":         {"NewDecoder": Conveys},
	"time":                  {"Time.IsZero": TestsZero},
	MetaPath:                {"Time.IsZero": TestsZero},
	apiMetaPath:             {"Accessor": Conveys},
	ClientPath + "/apiutil": {"GVKForObject": Conveys},
	ErrorsPath:              {"NewConflict": MakesConflict, "NewApplyConflict": MakesConflict},

	machineryRoot + "/api/validation":                       {"ValidateImmutableField": Judges, "ValidateImmutableAnnotation": Judges, "ValidateObjectMetaUpdate": Judges},
	machineryRoot + "/util/validation/field":                {"ErrorList.ToAggregate": Collects, "NotFound": Complains, "Invalid": Complains, "Required": Complains, "Forbidden": Complains, "InternalError": Complains},
	"github.com/google/go-cmp/cmp":                          {"Diff": Judges},
	"k8s.io/apimachinery/third_party/forked/golang/reflect": {"Equalities.DeepEqual": Equates},
	"golang.org/x/sync/errgroup":                            {"Group.Go": Starts, "Group.TryGo": Starts, "Group.Wait": Gathers},
	"go.uber.org/multierr":                                  {"Append": JoinsErrors, "Combine": JoinsErrors},
	"github.com/hashicorp/go-multierror":                    {"Error.ErrorOrNil": JoinsErrors},
}

// RoleOf returns the role of a function, or of a variable that holds one, whose body is out of sight.
func RoleOf(fn types.Object) Role {
	if fn == nil {
		return 0
	}
	path := PathOf(fn)
	if role, ok := roles[majorVersion.ReplaceAllString(path, "")][strings.TrimPrefix(Name(fn), path+".")]; ok {
		return role
	}
	sig, _ := fn.Type().Underlying().(*types.Signature)
	declared, _ := fn.(*types.Func)
	switch coding := EffectOf(fn).Coding; {
	case coding == Decoder, sig != nil && hasDecoderSignature(sig):
		return Decodes
	case coding == Encoder, Name(fn) == AdmissionPath+".RequestFromContext":
		return Conveys
	case declared != nil && IsUpdateValidator(declared):
		return Judges
	case sig != nil && sig.Results().Len() > 0 && IsResponse(sig.Results().At(0).Type()) &&
		slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(p *types.Var) bool { return IsPatchList(p.Type()) }):
		return Patches
	}
	return 0
}

// hasDecoderSignature recognises the decoders of other libraries, and a project's own interfaces for them:
// they take raw data first and a value of any kind last.
func hasDecoderSignature(sig *types.Signature) bool {
	params, results := sig.Params(), sig.Results()
	if params.Len() < 2 || params.Len() > 3 || results.Len() == 0 || !IsError(results.At(results.Len()-1).Type()) {
		return false
	}
	source, target := params.At(0).Type(), params.At(params.Len()-1).Type()
	isRaw := types.Identical(source, types.NewSlice(types.Typ[types.Byte])) || Is(source, machineryRoot+"/runtime", "RawExtension") ||
		Is(source, AdmissionPath, "Request") && params.Len() == 2 && results.Len() == 1
	anything, ok := target.Underlying().(*types.Interface)
	return isRaw && ok && (anything.Empty() || Is(target, machineryRoot+"/runtime", "Object"))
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
	UnknownPart        // what code that is out of sight reads, which may be any of these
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
	if fn == nil {
		return UnknownPart
	}
	effect, recv := EffectOf(fn), receiverOf(fn)
	if recv != nil {
		if accessor, ok := Accessor(fn, fn.(*types.Func).Signature(), recv); ok {
			effect = accessor
		}
	}
	if field := cmp.Or(effect.Looks, effect.Field); field != "" {
		field, _, _ = strings.Cut(strings.TrimPrefix(field, Metadata+"."), ".")
		return PartOf(field)
	} else if effect.Action == Reads {
		return SettablePart
	}
	return UnknownPart
}
