package kube

import (
	"go/types"
	"slices"
)

const dynamicPath = "k8s.io/client-go/dynamic"

// ReadMethod returns the method Get or List of a client or a lister of type t.
func ReadMethod(t types.Type, name string) (*types.Func, bool) {
	method := Method(t, name)
	if method == nil {
		return nil, false
	}
	_, ok := Classify(method, method.Signature(), t)
	return method, ok
}

// IsKeyOf reports whether fn is controller-runtime's function that returns the name and namespace of an object.
func IsKeyOf(fn types.Object) bool { return Name(fn) == ClientPath+".ObjectKeyFromObject" }

// IsObjectKey reports whether t is the name and namespace by which a controller-runtime client reads an object.
func IsObjectKey(t types.Type) bool { return Is(t, typesPath, "NamespacedName") }

// HasClientObject reports whether t, the type that a controller-runtime client takes objects as, is client.Object.
// That came in v0.7, along with an ObjectKeyFromObject that cannot fail.
func HasClientObject(t types.Type) bool { return Method(t, "GetName") != nil }

// UnwrapsErrors reports whether the apimachinery that a client is built on finds a conflict inside a wrapped error.
// That came in v0.19, along with a field of ListOptions, and controller-runtime requires it from v0.7 on.
func UnwrapsErrors(api Call, write *types.Signature, client types.Type) bool {
	if api.Style == Runtime {
		return HasClientObject(write.Params().At(1).Type())
	}
	list, ok := ReadMethod(client, "List")
	return ok && slices.ContainsFunc(slices.Collect(list.Signature().Params().Variables()), func(p *types.Var) bool { return matchesVersions(p.Type()) })
}

func matchesVersions(listOptions types.Type) bool {
	field, _ := fieldOf(listOptions, "ResourceVersionMatch")
	return field != nil
}

// MissesWrappedErrors reports whether a write is known to belong to an apimachinery before v0.19, which takes a wrapped conflict for
// another error. controller-runtime v0.6 also builds on later ones, so the options in its own List decide.
func MissesWrappedErrors(api Call, write types.Object, client types.Type) bool {
	if api.Style != Runtime {
		_, lists := ReadMethod(client, "List")
		return lists && !UnwrapsErrors(api, nil, client)
	}
	options := write.Pkg().Scope().Lookup("ListOptions")
	if options == nil || PathOf(options) != ClientPath {
		return false
	}
	raw, _ := fieldOf(options.Type(), "Raw")
	return raw != nil && !matchesVersions(raw.Type())
}
