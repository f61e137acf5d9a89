package kube

import (
	"go/types"
	"slices"
)

// A Verb is what a call asks of the API server, or of an informer's cache of it.
type Verb uint8

// The verbs. The zero value means that a call is no API call.
const (
	Get Verb = iota + 1
	List
	Create
	Update
	Patch
	Delete
	CreateOrUpdate // also CreateOrPatch
	Apply
)

// A Style is a family of clients.
type Style uint8

// The styles.
const (
	Runtime Style = iota + 1 // controller-runtime: the answer fills the argument
	Typed                    // generated and dynamic clients: the answer is the first result
	Cache                    // listers and informer stores: the result is the cache's own memory
)

// A Call describes a call to a Kubernetes client.
type Call struct {
	Verb   Verb
	Style  Style
	Status bool // goes to the status subresource
	Store  bool // reads an informer's store itself, and not through a lister
	// Subresource is set for one other than the status, such as the scale, which stores a part of the object that differs by kind.
	Subresource bool
	Patches     bool // it is CreateOrPatch, which sends merge patches with no lock, and also writes the status
	Uncopied    bool // a read that is told to fill its argument with the cache's own maps, lists and pointers
	// Object is the position of the object or list among the arguments, counting
	// a receiver as 0. It is 0 if there is none.
	Object int
}

// Classify says what a call to fn asks of the API server. For a method, recv is
// the type of the operand, which may embed or narrow the type that declares it.
//
// Methods are recognised by the Kubernetes types in their signature, so that
// wrappers, fakes and a project's own generated clients count too.
func Classify(fn types.Object, sig *types.Signature, recv types.Type) (Call, bool) {
	if recv == nil {
		switch Name(fn) {
		case ControllerUtilPath + ".CreateOrUpdate", ControllerUtilPath + ".CreateOrPatch",
			runtimeRoot + ".CreateOrUpdate", runtimeRoot + ".CreateOrPatch":
			return Call{Verb: CreateOrUpdate, Style: Runtime, Object: 2, Patches: fn.Name() == "CreateOrPatch"}, true
		}
		return Call{}, false
	}
	if call, ok := cacheCall(fn, sig, recv); ok {
		return call, true
	}
	if verb, ok := subresourceVerbs[fn.Name()]; ok {
		call, ok := typedCall(verb, fn.Name(), sig, recv)
		call.Subresource = true
		return call, ok
	}
	verb, ok := verbs[fn.Name()]
	if !ok {
		return Call{}, false
	}
	if call, ok := runtimeCall(verb, sig, recv); ok {
		return call, true
	}
	return typedCall(verb, fn.Name(), sig, recv)
}

var verbs = map[string]Verb{
	"Get": Get, "List": List, "Create": Create, "Update": Update, "UpdateStatus": Update, "Patch": Patch, "Delete": Delete, "Apply": Apply,
}

// subresourceVerbs are the methods of typed clients for the other subresources that go by a resourceVersion.
var subresourceVerbs = map[string]Verb{
	"GetScale": Get, "UpdateScale": Update, "UpdateApproval": Update, "UpdateEphemeralContainers": Update, "UpdateResize": Update, "Finalize": Update,
}

func runtimeCall(verb Verb, sig *types.Signature, recv types.Type) (Call, bool) {
	params := sig.Params()
	if params.Len() < 3 || !IsContext(params.At(0).Type()) || sig.Results().Len() != 1 {
		return Call{}, false
	}
	if verb == Get {
		// The options came in v0.13, so the key is what marks a Get.
		return Call{Verb: Get, Style: Runtime, Object: 3},
			Is(params.At(1).Type(), typesPath, "NamespacedName") && IsObjectLike(params.At(2).Type())
	}
	if !sig.Variadic() {
		return Call{}, false
	}
	options, ok := params.At(params.Len() - 1).Type().(*types.Slice)
	if !ok || packageOfType(options.Elem()) != ClientPath || Is(options.Elem(), ClientPath, "SubResourceCreateOption") {
		return Call{}, false
	}
	// Before v0.14 the status writer took the same options as the main one.
	status := Is(options.Elem(), ClientPath, "SubResourceUpdateOption", "SubResourcePatchOption", "SubResourceApplyOption") || Is(recv, ClientPath, "StatusWriter")
	return Call{Verb: verb, Style: Runtime, Status: status, Object: 2}, true
}

func typedCall(verb Verb, name string, sig *types.Signature, recv types.Type) (Call, bool) {
	if sig.Results().Len() != 2 || !IsError(sig.Results().At(1).Type()) {
		return Call{}, false
	}
	call := Call{Verb: verb, Style: Typed, Status: name == "UpdateStatus"}
	result := sig.Results().At(0).Type()
	switch verb {
	case Get:
		return call, takes(sig, MetaPath, "GetOptions") && IsObjectLike(result)
	case List:
		return call, takes(sig, MetaPath, "ListOptions")
	case Patch:
		return call, takes(sig, typesPath, "PatchType")
	}
	call.Object = 1 + slices.IndexFunc(slices.Collect(sig.Params().Variables()), func(p *types.Var) bool {
		return types.Identical(p.Type(), result)
	})
	if call.Object == 0 || !IsObjectLike(result) {
		return Call{}, false
	}
	// Before client-go v0.18 writes took no options, and the client's Get gives it away.
	get := Method(recv, "Get")
	return call, takes(sig, MetaPath, "UpdateOptions", "CreateOptions") || get != nil && takes(get.Signature(), MetaPath, "GetOptions")
}

// IsStore reports whether t is one of the interfaces of an informer's cache.
func IsStore(t types.Type) bool {
	return Is(t, cachePath, "Store", "Indexer", "TypedIndexer", "KeyGetter", "MutationCache")
}

// MakesPlainStore reports whether fn returns an empty store that no informer fills.
func MakesPlainStore(fn types.Object) bool {
	return PathOf(fn) == cachePath && slices.Contains([]string{"NewStore", "NewIndexer", "NewTTLStore", "NewExpirationStore"}, fn.Name())
}

// IsInformer reports whether t is a shared informer.
func IsInformer(t types.Type) bool {
	return Is(t, cachePath, "SharedInformer", "SharedIndexInformer", "TypedSharedIndexInformer")
}

// PutsInStore reports whether fn is a method by which code itself puts an object into an informer's cache.
func PutsInStore(fn types.Object) bool {
	recv := receiverOf(fn)
	return recv != nil && IsStore(recv) && slices.Contains([]string{"Add", "Update", "Mutation"}, fn.Name())
}

func cacheCall(fn types.Object, sig *types.Signature, recv types.Type) (Call, bool) {
	name := fn.Name()
	if declarer := receiverOf(fn); declarer != nil && IsStore(declarer) {
		switch name {
		case "Get", "GetByKey":
			return Call{Verb: Get, Style: Cache, Store: true}, true
		case "List", "ByIndex", "Index", "ByTypedIndex", "TypedIndex":
			return Call{Verb: List, Style: Cache, Store: true}, true
		}
	}
	if name != "Get" && name != "List" || sig.Results().Len() != 2 {
		return Call{}, false
	}
	// A lister's List takes a label selector and returns pointers into the cache.
	list := Method(recv, "List")
	if list == nil || !takes(list.Signature(), LabelsPath, "Selector") || list.Signature().Results().Len() != 2 {
		return Call{}, false
	}
	items, ok := list.Signature().Results().At(0).Type().Underlying().(*types.Slice)
	if !ok || !IsObjectLike(items.Elem()) {
		return Call{}, false
	}
	if _, copied := items.Elem().Underlying().(*types.Struct); copied {
		return Call{}, false
	}
	return Call{Verb: verbs[name], Style: Cache}, name == "List" || !takes(sig, MetaPath, "GetOptions")
}

func takes(sig *types.Signature, path string, names ...string) bool {
	for param := range sig.Params().Variables() {
		if Is(param.Type(), path, names...) {
			return true
		}
	}
	return false
}

// IsSubresourceSelector reports whether fn is a controller-runtime client's SubResource method.
func IsSubresourceSelector(fn types.Object, sig *types.Signature) bool {
	return fn.Name() == "SubResource" && sig.Results().Len() == 1 && Is(sig.Results().At(0).Type(), ClientPath, "SubResourceClient")
}

// IsStatusSelector reports whether fn is a controller-runtime client's Status method.
func IsStatusSelector(fn types.Object, sig *types.Signature) bool {
	return fn.Name() == "Status" && sig.Results().Len() == 1 && packageOfType(sig.Results().At(0).Type()) == ClientPath
}

// ServesAnySubresource reports whether t is a writer whose type does not say which subresource it is for.
// StatusWriter is an alias of such a type, but code that spells it so means the status.
func ServesAnySubresource(t types.Type) bool {
	if alias, ok := t.(*types.Alias); ok && Name(alias.Obj()) == ClientPath+".StatusWriter" {
		return false
	}
	return Is(t, ClientPath, "SubResourceWriter", "SubResourceClient")
}

// IsSubresourceBody reports whether fn makes the option with which a write sends something other than its object.
func IsSubresourceBody(fn types.Object) bool { return Name(fn) == ClientPath+".WithSubResourceBody" }

// IsCopyOption reports whether t is the option that, if true, turns off the copy which a read from controller-runtime's cache makes.
func IsCopyOption(t types.Type) bool { return Is(t, ClientPath, "UnsafeDisableDeepCopyOption") }

// IsListOptions reports whether t is the options struct of a typed client's List.
func IsListOptions(t types.Type) bool { return Is(t, MetaPath, "ListOptions") }

// IsDryRun reports whether obj is the option or the field of an options struct that keeps a write from being stored.
func IsDryRun(obj types.Object) bool {
	name := Name(obj)
	return name == ClientPath+".DryRunAll" || name == ClientPath+".DryRun" || name == ClientPath+".NewDryRunClient" || name == MetaPath+".DryRun"
}
