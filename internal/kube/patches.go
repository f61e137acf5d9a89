package kube

import (
	"go/types"
	"strings"
)

// A PatchType is how the server combines a patch with the stored object.
type PatchType uint8

// The patch types. The zero value stands for one that is unknown or never replaces a list unasked.
const (
	MergePatch PatchType = iota + 1
	StrategicPatch
)

// PatchTypeOf returns the patch type with the given content type.
func PatchTypeOf(contentType string) PatchType {
	return map[string]PatchType{
		"application/merge-patch+json":           MergePatch,
		"application/strategic-merge-patch+json": StrategicPatch,
	}[contentType]
}

// IsPatchType reports whether t is the type of a patch's content type.
func IsPatchType(t types.Type) bool { return Is(t, typesPath, "PatchType") }

// DiffPatch returns the type of the patch that fn makes, if fn is MergeFrom or
// one of its kin: the first argument is the base, and the rest are options.
func DiffPatch(fn types.Object) (PatchType, bool) {
	switch Name(fn) {
	case ClientPath + ".MergeFrom", ClientPath + ".MergeFromWithOptions":
		return MergePatch, true
	case ClientPath + ".StrategicMergeFrom":
		return StrategicPatch, true
	}
	return 0, false
}

// IsWholePatch reports whether obj is the merge patch whose body is all of the object, its resourceVersion included.
func IsWholePatch(obj types.Object) bool { return Name(obj) == ClientPath+".Merge" }

// IsRawPatch reports whether fn makes a patch from a content type and a body.
func IsRawPatch(fn types.Object) bool {
	return Name(fn) == ClientPath+".RawPatch" || Name(fn) == ClientPath+".ConstantPatch"
}

// IsNewPatchHelper reports whether fn is Cluster API's patch.NewHelper, which copies its first argument as a base.
func IsNewPatchHelper(fn types.Object) bool { return isPatchHelperAPI(fn, "NewHelper") }

// IsHelperPatch reports whether fn is the Patch method of Cluster API's patch helper.
func IsHelperPatch(fn types.Object) bool { return isPatchHelperAPI(fn, "Patch") }

// Cluster API keeps the helper of each API version in a package of its own.
func isPatchHelperAPI(fn types.Object, name string) bool {
	path := PathOf(fn)
	return strings.HasPrefix(path, clusterAPIRoot+"/util/") && strings.HasSuffix(path, "/patch") && fn.Name() == name
}

// MakesDifference reports whether fn returns the patch that turns the JSON in its first argument into that in its second.
func MakesDifference(fn types.Object) bool {
	return Name(fn) == "k8s.io/apimachinery/pkg/util/strategicpatch.CreateTwoWayMergePatch" ||
		hasPrefix(PathOf(fn), "github.com/evanphx/json-patch", "gopkg.in/evanphx/json-patch") && fn.Name() == "CreateMergePatch"
}
