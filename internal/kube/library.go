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
	Action    Action
	Arg       int     // counts a receiver as 0
	Field     string  // a selector from the object, such as Finalizers
	Removes   bool    // takes an entry out of a list or map
	Reorders  bool    // only changes the order of a list
	Looks     string  // the one field of an object that a function which Reads looks at; ObjectName stands for its whole identity
	Logs      bool    // it belongs to a logging library
	Random    bool    // its result is made up anew on every call
	CallsBack bool    // it also runs methods of the project, which may do anything
	InPlace   bool    // it Changes a map or a list by writing to its entries, which a shallow copy shares
	Gives     Portion // what of the argument its first result points into
	Feeds     Portion // what of the argument it calls its function with, one after the other
	Coding    Coding
}

// A Portion is some of an argument's own memory.
type Portion uint8

// The portions.
const (
	Itself      Portion = iota + 1
	AnEntry             // of a slice or a map
	AnItem              // of a list of objects
	AStoredItem         // of an informer's store
	NestedValue         // the field of an unstructured object's content that the last arguments name
	OwnContent          // the content of an unstructured object; nothing of any other
)

// A Coding says whether a function turns a value into another form, and fails only if that is malformed.
type Coding uint8

// The codings.
const (
	Decoder Coding = iota + 1 // fills a typed value from bytes, a map or another version of the kind
	Encoder                   // returns bytes or a map
)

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
	case IsStatusSelector(fn, sig):
		return Effect{Action: Reads}, true
	case name == "Finalize" && Is(recv, runtimeRoot+"/pkg/finalizer", "Finalizers"): // the method is that of each one in the set, too
		return Effect{Action: Changes, Arg: 2, Field: Finalizers, CallsBack: true}, true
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

// IsLogging reports whether fn belongs to a logging library.
func IsLogging(fn types.Object) bool { return EffectOf(fn).Logs }

// IsRandom reports whether fn makes up a value that differs on every call.
func IsRandom(fn types.Object) bool { return EffectOf(fn).Random }

// IsTimestamp reports whether t is, or points to, one of the types in which objects keep a time.
func IsTimestamp(t types.Type) bool { return Is(t, MetaPath, "Time", "MicroTime") }

// IsZeroTime reports whether fn is the IsZero method of an object's timestamps.
func IsZeroTime(fn types.Object) bool { return Name(fn) == MetaPath+".Time.IsZero" }

// IsEvent reports whether fn records a Kubernetes event.
func IsEvent(fn types.Object) bool { return PathOf(fn) == recordPath || PathOf(fn) == eventsPath }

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
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// AddsSharedOwner reports whether fn gives an object an owner that is not its controller.
func AddsSharedOwner(fn types.Object) bool {
	return Name(fn) == ControllerUtilPath+".SetOwnerReference"
}

// SaysIfChanged reports whether fn returns false when it has left the finalizers as they were.
func SaysIfChanged(fn types.Object, sig *types.Signature) bool {
	return sig.Results().Len() == 1 && (Name(fn) == ControllerUtilPath+".AddFinalizer" || Name(fn) == ControllerUtilPath+".RemoveFinalizer")
}

// PutsInContext reports whether fn returns its first argument with the third stored under the second.
func PutsInContext(fn types.Object) bool { return PathOf(fn) == "context" && fn.Name() == "WithValue" }

// TakesFromContext reports whether fn returns what a context holds under a key.
func TakesFromContext(fn types.Object) bool { return PathOf(fn) == "context" && fn.Name() == "Value" }
