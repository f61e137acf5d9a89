package kube

import (
	"go/types"
	"slices"
	"strings"
)

// An Action is what a library function does with one of its arguments.
type Action uint8

// The actions. With the zero value, a function may do anything to its arguments.
const (
	Reads          Action = iota + 1 // changes and keeps nothing
	Returns                          // returns the argument, or its Field
	Sets                             // stores its last argument in the argument's Field
	Changes                          // changes the argument, or its Field
	ChangesEntries                   // changes the entries of a map or slice, and may return it
	ChangesNested                    // changes the field of an unstructured object's content that its last arguments name
	Clones                           // returns a shallow copy
	DeepCopies                       // returns a deep copy
	DeepCopiesInto                   // overwrites its second argument with a deep copy
)

// An Effect is what a library function does to the memory of its caller.
type Effect struct {
	Action   Action
	Arg      int    // counts a receiver as 0
	Field    string // a selector from the object, such as Finalizers
	Removes  bool   // takes an entry out of a list or map
	Reorders bool   // only changes the order of a list
}

var reorders = Effect{Action: ChangesEntries, Reorders: true}

var effects = map[string]Effect{
	ControllerUtilPath + ".AddFinalizer":                   {Action: Changes, Field: Finalizers},
	ControllerUtilPath + ".AddFinalizerWithError":          {Action: Changes, Field: Finalizers},
	ControllerUtilPath + ".RemoveFinalizer":                {Action: Changes, Field: Finalizers, Removes: true},
	ControllerUtilPath + ".RemoveFinalizerWithError":       {Action: Changes, Field: Finalizers, Removes: true},
	ControllerUtilPath + ".SetControllerReference":         {Action: Changes, Arg: 1, Field: OwnerReferences},
	ControllerUtilPath + ".SetOwnerReference":              {Action: Changes, Arg: 1, Field: OwnerReferences},
	ControllerUtilPath + ".RemoveOwnerReference":           {Action: Changes, Arg: 1, Field: OwnerReferences, Removes: true},
	ControllerUtilPath + ".RemoveControllerReference":      {Action: Changes, Arg: 1, Field: OwnerReferences, Removes: true},
	runtimeRoot + ".SetControllerReference":                {Action: Changes, Arg: 1, Field: OwnerReferences},
	MetaPath + ".SetMetaDataAnnotation":                    {Action: Changes, Field: Annotations},
	MetaPath + ".SetMetaDataLabel":                         {Action: Changes, Field: Labels},
	apiMetaPath + ".SetStatusCondition":                    {Action: Changes},
	apiMetaPath + ".RemoveStatusCondition":                 {Action: Changes, Removes: true},
	apiMetaPath + ".Accessor":                              {Action: Returns},
	"k8s.io/apimachinery/pkg/runtime.Scheme.Default":       {Action: Changes, Arg: 1},
	unstructuredPath + ".RemoveNestedField":                {Action: ChangesNested, Removes: true},
	unstructuredPath + ".Unstructured.UnstructuredContent": {Action: Returns, Field: Content},

	"maps.Clone": {Action: Clones}, "maps.Copy": {Action: ChangesEntries}, "maps.Insert": {Action: ChangesEntries},
	"maps.DeleteFunc": {Action: ChangesEntries, Removes: true},
	"slices.Clone":    {Action: Clones}, "slices.Reverse": reorders,
	"slices.Delete": {Action: ChangesEntries, Removes: true}, "slices.DeleteFunc": {Action: ChangesEntries, Removes: true},
	"slices.Sort": reorders, "slices.SortFunc": reorders, "slices.SortStableFunc": reorders,
	"sort.Slice": reorders, "sort.SliceStable": reorders, "sort.Strings": reorders,
	"k8s.io/utils/ptr.To": {Action: Clones},
	"reflect.DeepEqual":   {Action: Reads},
}

// metadataFields are those with a getter and a setter on every object.
var metadataFields = map[string]bool{
	"Name": true, "Namespace": true, "GenerateName": true, "UID": true, "ResourceVersion": true, "Generation": true,
	"CreationTimestamp": true, "DeletionTimestamp": true, "Labels": true, "Annotations": true,
	"Finalizers": true, "OwnerReferences": true, "ManagedFields": true,
}

// Accessor returns the effect of the methods that all objects share. They mean
// the same whoever declares them. recv is the type of the operand.
func Accessor(fn types.Object, sig *types.Signature, recv types.Type) (Effect, bool) {
	if recv == nil {
		return Effect{}, false
	}
	switch name := fn.Name(); {
	case (name == "DeepCopy" || name == "DeepCopyObject") && sig.Params().Len() == 0 && sig.Results().Len() == 1:
		return Effect{Action: DeepCopies}, true
	case name == "Status" && sig.Results().Len() == 1 && packageOfType(sig.Results().At(0).Type()) == ClientPath:
		return Effect{Action: Reads}, true
	case name == "DeepCopyInto" && sig.Params().Len() == 1:
		return Effect{Action: DeepCopiesInto}, true
	case name == "GetObjectMeta" && (IsMetadata(recv) || IsObjectLike(recv)):
		return Effect{Action: Returns, Field: Metadata}, true
	case len(name) < 4 || !metadataFields[name[3:]] || !IsMetadata(recv) && !IsObjectLike(recv):
	case name[:3] == "Set" && sig.Params().Len() == 1:
		return Effect{Action: Sets, Field: Metadata + "." + name[3:]}, true
	case name[:3] == "Get" && IsUnstructured(recv) && name != "GetResourceVersion":
		return Effect{Action: Reads, Field: Metadata + "." + name[3:]}, true // these getters build a copy
	case name[:3] == "Get" && sig.Params().Len() == 0:
		return Effect{Action: Returns, Field: Metadata + "." + name[3:]}, true
	}
	return Effect{}, false
}

// EffectOf returns the effect of a function whose body is out of sight.
func EffectOf(fn types.Object, sig *types.Signature) Effect {
	name, path := fn.Name(), PathOf(fn)
	if effect, ok := effects[strings.TrimPrefix(Name(fn), "golang.org/x/exp/")]; ok {
		return effect
	}
	_, diffs := DiffPatch(fn)
	switch {
	case path == unstructuredPath && strings.HasPrefix(name, "SetNested"):
		return Effect{Action: ChangesNested}
	case setsCondition(fn, sig):
		if IsObjectLike(sig.Params().At(0).Type()) || types.IsInterface(sig.Params().At(0).Type()) {
			return Effect{Action: Changes, Field: Conditions}
		}
		return Effect{Action: Changes}
	case isSetter(fn):
		return Effect{Action: Changes}
	case diffs || IsNewPatchHelper(fn) || IsLogging(fn) || IsEvent(fn) || inspects(path) || hasPrefix(name, readerPrefixes...) && !fillsArgument(name, sig):
		return Effect{Action: Reads}
	}
	return Effect{}
}

// setsCondition recognises the condition helpers of Cluster API, Flux, OpenShift
// and the like, which all take the object or its list of conditions first.
func setsCondition(fn types.Object, sig *types.Signature) bool {
	return receiverOf(fn) == nil && sig.Params().Len() > 1 && hasPrefix(fn.Name(), "Set", "Mark", "Delete", "Remove") &&
		strings.Contains(strings.ToLower(Name(fn)), "condition")
}

// isSetter recognises methods such as Knative's Status.MarkReady on a part of an object.
func isSetter(fn types.Object) bool {
	recv, ok := receiverOf(fn).(*types.Pointer)
	return ok && IsData(recv) && hasPrefix(fn.Name(), "Set", "Mark", "Initialize")
}

// readerPrefixes start the names of functions that, by Go's and Kubernetes' conventions, only look at their arguments.
var readerPrefixes = []string{
	"Get", "Is", "Has", "Contains", "Find", "Equal", "DeepEqual", "DeepDerivative", "Diff", "Compare", "String", "Marshal", "Nested",
	"ObjectKeyFrom", "MetaNamespaceKeyFunc", "DeletionHandlingMetaNamespaceKeyFunc", "NewControllerRef", "GVKFor", "GroupVersionKind",
	"ToUnstructured", "Matches", "Validate", "Index", "Len", "Before", "Deref", "LabelSelectorAs", "SelectorFrom",
}

// fillsArgument tells Get(key, into) error from a getter.
func fillsArgument(name string, sig *types.Signature) bool {
	return strings.HasPrefix(name, "Get") && (sig.Results().Len() == 0 || sig.Results().Len() == 1 && IsError(sig.Results().At(0).Type()))
}

// inspects reports whether all of a package's functions leave their arguments alone.
func inspects(path string) bool {
	switch path {
	case "context", "fmt", "errors", "strings", "strconv", "bytes", "math", "time", "path", "regexp", "slices", "maps", "cmp", "testing",
		"github.com/pkg/errors", ErrorsPath, LabelsPath, typesPath, "k8s.io/apimachinery/pkg/util/sets", "k8s.io/utils/pointer":
		return true
	}
	return hasPrefix(path, "github.com/onsi/gomega", "github.com/stretchr/testify/", "github.com/google/go-cmp/")
}

// IsLogging reports whether fn belongs to a logging library, or to a package that is named like one. A project's own log
// package also holds helpers that put log settings on an object, and those need it, or its map, by type.
func IsLogging(fn types.Object) bool {
	path := PathOf(fn)
	isNamedSo := strings.HasSuffix(path, "/log") || strings.HasSuffix(path, "/logging") || strings.HasSuffix(path, "/logger")
	return inLogLibrary(fn) || isNamedSo && !takesObjectOrMap(fn)
}

func inLogLibrary(fn types.Object) bool {
	path := PathOf(fn)
	return path == "log" || path == "log/slog" || path == "fmt" && strings.HasPrefix(fn.Name(), "Print") ||
		path == "testing" && strings.HasPrefix(fn.Name(), "Log") ||
		Name(fn) == runtimeRoot+".LoggerFrom" || Name(fn) == "k8s.io/apimachinery/pkg/util/runtime.HandleError" ||
		hasPrefix(path, "k8s.io/klog", "github.com/go-logr/", "go.uber.org/zap", "github.com/sirupsen/logrus", "github.com/golang/glog", "github.com/rs/zerolog")
}

func takesObjectOrMap(fn types.Object) bool {
	sig, ok := fn.Type().Underlying().(*types.Signature)
	return ok && slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(param *types.Var) bool {
		_, isMap := param.Type().(*types.Map)
		return isMap || IsObject(param.Type())
	})
}

// IsZeroTime reports whether fn is the IsZero method of an object's timestamps.
func IsZeroTime(fn types.Object) bool { return Name(fn) == MetaPath+".Time.IsZero" }

// IsEvent reports whether fn records a Kubernetes event.
func IsEvent(fn types.Object) bool {
	return PathOf(fn) == "k8s.io/client-go/tools/record" || PathOf(fn) == "k8s.io/client-go/tools/events"
}

// NeverReturns reports whether fn ends the program, the goroutine or the test.
func NeverReturns(fn *types.Func) bool {
	switch name, path := fn.Name(), PathOf(fn); {
	case path == "os":
		return name == "Exit"
	case path == "runtime":
		return name == "Goexit"
	case path == "testing":
		return hasPrefix(name, "Fatal", "Skip", "FailNow") && name != "Skipped"
	case strings.HasPrefix(path, "github.com/onsi/ginkgo"):
		return name == "Fail" || name == "Skip"
	default:
		return IsLogging(fn) && fn.Signature().Results().Len() == 0 && hasPrefix(name, "Fatal", "Panic", "Exit", "FlushAndExit")
	}
}

func hasPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// AddsSharedOwner reports whether fn gives an object an owner that is not its controller.
func AddsSharedOwner(fn types.Object) bool {
	return Name(fn) == ControllerUtilPath+".SetOwnerReference"
}

// SaysIfChanged reports whether fn returns false when it has left the finalizers as they were.
func SaysIfChanged(fn types.Object, sig *types.Signature) bool {
	return sig.Results().Len() == 1 && (Name(fn) == ControllerUtilPath+".AddFinalizer" || Name(fn) == ControllerUtilPath+".RemoveFinalizer")
}
