package kube

import (
	"go/types"
	"strings"
)

// IsKeyOf reports whether fn returns the name and namespace of the object that it is given, and nothing else.
func IsKeyOf(fn types.Object) bool {
	return Name(fn) == ClientPath+".ObjectKeyFromObject" || Name(fn) == cachePath+".MetaNamespaceKeyFunc" ||
		strings.HasPrefix(PathOf(fn), "k8s.io/klog") && fn.Name() == "KObj"
}

// Getter returns the Get method of a client of type t.
func Getter(t types.Type) (*types.Func, bool) {
	get := Method(t, "Get")
	if get == nil {
		return nil, false
	}
	call, ok := Classify(get, get.Signature(), t)
	return get, ok && call.Style != Cache
}

// IsReader reports whether t is controller-runtime's interface of a client that only reads.
func IsReader(t types.Type) bool { return Is(t, ClientPath, "Reader") }

// IsClusterMethod reports whether fn is the named method of a controller-runtime manager or cluster.
func IsClusterMethod(fn types.Object, name string) bool {
	path := PathOf(fn)
	return (path == runtimeRoot+"/pkg/manager" || path == runtimeRoot+"/pkg/cluster") && fn.Name() == name
}

// HasObjectKeyFunc reports whether the controller-runtime that a write with this signature
// belongs to has an ObjectKeyFromObject with one result. That came in v0.7, with objects that have a name.
func HasObjectKeyFunc(write *types.Signature) bool {
	return Method(write.Params().At(1).Type(), "GetName") != nil
}
