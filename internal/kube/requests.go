package kube

import (
	"go/types"
	"slices"
	"strings"
)

// A Channel is the way by which a request finds its resource.
type Channel uint8

// The channels.
const (
	ByObject     Channel = iota + 1 // controller-runtime looks the object's kind up
	ByWatch                         // the same, for an informer
	BySource                        // the same, if the operand is the source struct of before v0.15
	ByType                          // a generated client or informer serves one kind
	ByResource                      // a dynamic client or informer has been given a resource
	ByURL                           // a REST client is given the parts of a path
	AsEvent                         // a recorder or its sink writes core events
	AsNewEvent                      // the same in events.k8s.io
	AsBlockOwner                    // no request: an owner reference that blocks deletion is made
)

// A Request is what a call asks of the API server, in the terms of RBAC. Operands count a receiver as 0.
type Request struct {
	Channel     Channel
	Verbs       []string
	Subresource string
	Client      int // the operand that leads to the credentials
	Object      int // the operand that tells the kind, if the channel needs one
	// Patch is the operand that may make the request an apply, and Subresources the one that may name a subresource. Each is 0 if there is none.
	Patch, Subresources int
	MayPatchStatus      bool // it does so only if a callback changes the status
}

var (
	informs = []string{"list", "watch"}
	records = []string{"create", "patch"}
)

// functionRequests are known by name.
var functionRequests = map[string]Request{
	ControllerUtilPath + ".CreateOrUpdate":         {Channel: ByObject, Verbs: []string{"get", "create", "update"}, Client: 1, Object: 2},
	ControllerUtilPath + ".CreateOrPatch":          {Channel: ByObject, Verbs: []string{"get", "create", "patch"}, Client: 1, Object: 2, MayPatchStatus: true},
	ControllerUtilPath + ".SetControllerReference": {Channel: AsBlockOwner, Verbs: []string{"update"}, Subresource: "finalizers"},
	MetaPath + ".NewControllerRef":                 {Channel: AsBlockOwner, Verbs: []string{"update"}, Subresource: "finalizers"},

	sourcePath + ".Kind":             {Channel: ByWatch, Verbs: informs, Object: 1},
	sourcePath + ".TypedKind":        {Channel: ByWatch, Verbs: informs, Object: 1},
	sourcePath + ".NewKindWithCache": {Channel: ByWatch, Verbs: informs, Client: 1},

	recordPath + ".EventBroadcaster.StartRecordingToSink": {Channel: AsEvent, Verbs: records, Client: 1},
	eventsPath + ".NewBroadcaster":                        {Channel: AsNewEvent, Verbs: records},
}

// typedMethods gives the verb and the subresource of each method of a generated or dynamic client.
var typedMethods = map[string]string{
	"Get": "get", "List": "list", "Watch": "watch", "Create": "create", "Update": "update", "Patch": "patch", "Apply": "patch", "Delete": "delete",
	"DeleteCollection": "deletecollection", "UpdateStatus": "update status", "ApplyStatus": "patch status",
	"GetScale": "get scale", "UpdateScale": "update scale", "ApplyScale": "patch scale", "UpdateApproval": "update approval",
	"UpdateEphemeralContainers": "update ephemeralcontainers", "UpdateResize": "update resize", "Finalize": "update finalize",
	"CreateToken": "create token", "Bind": "create binding", "GetLogs": "get log", "ProxyGet": "get proxy",
	"Evict": "create eviction", "EvictV1": "create eviction", "EvictV1beta1": "create eviction", "PatchStatus": "patch status",
}

var httpVerbs = map[string]string{"Get": "get", "Post": "create", "Put": "update", "Patch": "patch", "Delete": "delete", "Verb": ""}

// RequestOf says what a call to fn needs leave for. For the channel ByType it also returns the kind. See [Classify] for the parameters.
func RequestOf(fn types.Object, sig *types.Signature, recv types.Type) (request Request, kind types.Type) {
	name := fn.Name()
	if request, ok := functionRequests[DeclaredName(fn)]; ok {
		return request, nil
	}
	switch {
	case recv == nil:
		// Generated informers come with constructors: NewPodInformer and NewFilteredPodInformer for a PodInformer.
		if informer := strings.TrimPrefix(strings.TrimPrefix(name, "New"), "Filtered"); IsInformer(firstResult(sig)) && fn.Pkg().Scope().Lookup(informer) != nil {
			return informerRequest(fn.Pkg().Scope().Lookup(informer).Type())
		}
		return Request{}, nil
	case name == "Informer" || name == "Lister" || name == "TypedInformer":
		return informerRequest(recv)
	case Is(firstResult(sig), restPath, "Request") && !Is(recv, restPath, "Request") && name != "GetLogs":
		return Request{Channel: ByURL, Verbs: []string{httpVerbs[name]}}, nil
	case (name == "Event" || name == "Eventf" || name == "AnnotatedEventf") && sig.Params().Len() >= 4 && Is(sig.Params().At(0).Type(), objectsPath, "Object"):
		if Is(sig.Params().At(1).Type(), objectsPath, "Object") {
			return Request{Channel: AsNewEvent, Verbs: records}, nil
		}
		return Request{Channel: AsEvent, Verbs: records}, nil
	}
	if request = runtimeRequest(fn, sig, recv); request.Channel != 0 {
		return request, nil
	}
	return typedRequest(fn, sig, recv)
}

func runtimeRequest(fn types.Object, sig *types.Signature, recv types.Type) Request {
	name, params := fn.Name(), sig.Params()
	switch {
	case params.Len() == 0:
	case IsControllerBuilder(recv) && WatchOf(name) != 0 || name == "Watch" && packageOfType(params.At(0).Type()) == sourcePath:
		if packageOfType(params.At(0).Type()) == sourcePath {
			return Request{Channel: BySource, Verbs: informs, Object: 1}
		}
		return Request{Channel: ByWatch, Verbs: informs, Object: 1}
	case name == "IndexField" && takes(sig, ClientPath, "IndexerFunc"),
		(name == "GetInformer" || name == "GetInformerForKind") && packageOfType(firstResult(sig)) == runtimeCachePath:
		return Request{Channel: ByWatch, Verbs: informs, Object: 2}
	case params.Len() < 3 || !IsContext(params.At(0).Type()):
	case name == "Get" && IsObjectKey(params.At(1).Type()) && IsObjectLike(params.At(2).Type()):
		return Request{Channel: ByObject, Verbs: []string{"get"}, Object: 3}
	case sig.Variadic() && packageOfType(params.At(params.Len()-1).Type().(*types.Slice).Elem()) == ClientPath:
		request := Request{Channel: ByObject, Verbs: []string{strings.Replace(typedMethods[name], " status", "", 1)}, Object: 2}
		switch name {
		case "Get", "List", "Watch", "Create", "Update", "Delete":
		case "DeleteAllOf":
			request.Verbs = []string{"deletecollection"}
		case "Patch":
			request.Patch = 3
		case "Apply":
			request.Verbs = []string{"patch", "create"}
		default:
			return Request{}
		}
		if call, _ := runtimeCall(verbs[name], sig, recv); call.Status {
			request.Subresource = "status" // unless the writer is seen to be another's
		}
		return request
	}
	return Request{}
}

func typedRequest(fn types.Object, sig *types.Signature, recv types.Type) (Request, types.Type) {
	verb, subresource, _ := strings.Cut(typedMethods[fn.Name()], " ")
	if verb == "" || takes(sig, SchemaPath, "GroupResource", "GroupVersionResource") || !takesOptions(sig) && subresource == "" {
		return Request{}, nil
	}
	kind := kindOfClient(recv)
	if subresource == "eviction" && strings.HasPrefix(PathOf(fn), "k8s.io/client-go/") {
		kind = typeIn(fn.Pkg(), corePath, "Pod")
	}
	if kind == nil {
		return Request{}, nil
	}
	request := Request{Channel: ByType, Verbs: []string{verb}, Subresource: subresource}
	if fn.Name() == "Apply" {
		request.Verbs = append(request.Verbs, "create")
	}
	if sig.Variadic() {
		request.Subresources = sig.Params().Len()
	}
	if HoldsAnyKind(kind) {
		request.Channel, kind = ByResource, nil
	}
	return request, kind
}

// typeIn returns a type of a package that from imports, or nil.
func typeIn(from *types.Package, path, name string) types.Type {
	for _, imported := range from.Imports() {
		if obj := imported.Scope().Lookup(name); imported.Path() == path && obj != nil {
			return obj.Type()
		}
	}
	return nil
}

func takesOptions(sig *types.Signature) bool {
	return takes(sig, MetaPath, "GetOptions", "ListOptions", "CreateOptions", "UpdateOptions", "PatchOptions", "ApplyOptions", "DeleteOptions")
}

// kindOfClient returns what a generated or dynamic client serves, or nil.
func kindOfClient(client types.Type) types.Type {
	for _, name := range []string{"Get", "Create", "Update", "Patch", "List"} {
		if method := Method(client, name); method != nil && takesOptions(method.Signature()) {
			if result := firstResult(method.Signature()); IsObject(result) || ItemOf(result) != nil {
				return result
			}
		}
	}
	return nil
}

func informerRequest(informer types.Type) (Request, types.Type) {
	shared, lister := Method(informer, "Informer"), Method(informer, "Lister")
	if shared == nil || lister == nil || !IsInformer(firstResult(shared.Signature())) {
		return Request{}, nil
	}
	if list := Method(firstResult(lister.Signature()), "List"); list != nil {
		if items, ok := firstResult(list.Signature()).Underlying().(*types.Slice); ok && IsObject(items.Elem()) && !HoldsAnyKind(items.Elem()) {
			return Request{Channel: ByType, Verbs: informs}, items.Elem()
		}
	}
	return Request{Channel: ByResource, Verbs: informs}, nil
}

func firstResult(sig *types.Signature) types.Type {
	if sig.Results().Len() == 0 {
		return types.Typ[types.Invalid]
	}
	return sig.Results().At(0).Type()
}

// ItemOf returns the kind of the items of a list type, or nil if t is none.
func ItemOf(t types.Type) types.Type {
	fields, ok := pointee(t).Underlying().(*types.Struct)
	if !ok || IsObject(t) || Method(t, "DeepCopyObject") == nil {
		return nil
	}
	for field := range fields.Fields() {
		if items, ok := field.Type().Underlying().(*types.Slice); ok && field.Name() == "Items" && IsObject(items.Elem()) {
			return items.Elem()
		}
	}
	return nil
}

// HoldsAnyKind reports whether t is an object or a list whose kind is set at run time.
func HoldsAnyKind(t types.Type) bool {
	return Is(t, unstructuredPath, "Unstructured", "UnstructuredList") || Is(t, MetaPath, "PartialObjectMetadata", "PartialObjectMetadataList")
}

// AppliedKind returns the name of the kind that t is the apply configuration of, or "".
func AppliedKind(t types.Type) string {
	if fields, ok := pointee(t).Underlying().(*types.Struct); ok && Named(t) != nil && fields.NumFields() > 0 && fields.Field(0).Name() == "TypeMetaApplyConfiguration" {
		return strings.TrimSuffix(Named(t).Name(), "ApplyConfiguration")
	}
	return ""
}

// BuiltInGroup returns the API group of a package of built-in kinds, or of their apply configurations.
func BuiltInGroup(path string) (group string, ok bool) {
	folders := strings.Split(path, "/")
	if len(folders) < 3 || !hasPrefix(path, "k8s.io/api/", "k8s.io/client-go/applyconfigurations/", "k8s.io/apiextensions-apiserver/", "k8s.io/kube-aggregator/") {
		return "", false
	}
	switch group = folders[len(folders)-2]; group {
	case "core":
		return "", true
	case "apps", "autoscaling", "batch", "extensions", "policy":
		return group, true
	case "rbac":
		return RBACGroup, true
	case "flowcontrol":
		return "flowcontrol.apiserver.k8s.io", true
	case "apiserverinternal":
		return "internal.apiserver.k8s.io", true
	}
	return group + ".k8s.io", group != "apis"
}

// A Watch is the way in which a controller's builder is told to watch a kind.
type Watch uint8

// The ways.
const (
	For Watch = iota + 1
	Owns
	Watches
)

// WatchOf returns the way of a method of the builder, or 0.
func WatchOf(method string) Watch {
	return map[string]Watch{"For": For, "Owns": Owns, "Watches": Watches, "WatchesMetadata": Watches, "WatchesRawSource": Watches}[method]
}

// IsControllerBuilder reports whether t is what NewControllerManagedBy returns.
func IsControllerBuilder(t types.Type) bool {
	return Is(t, runtimeBuilderPath, "Builder", "TypedBuilder")
}

// EveryoneMay reports whether the default roles grant a resource to all who are authenticated.
func EveryoneMay(resource string) bool {
	return slices.Contains([]string{"selfsubjectaccessreviews", "selfsubjectrulesreviews", "selfsubjectreviews"}, resource)
}

// API groups.
const (
	EventsGroup = "events.k8s.io" // the newer API for events
	LeaseGroup  = "coordination.k8s.io"
	RBACGroup   = "rbac.authorization.k8s.io"
)

// IsBuiltInGroup reports whether the API server itself serves a group.
func IsBuiltInGroup(group string) bool {
	name, _ := strings.CutSuffix(group, ".k8s.io")
	return !strings.Contains(group, ".") || slices.Contains([]string{
		"admissionregistration", "apiextensions", "apiregistration", "authentication", "authorization", "certificates", "coordination", "discovery",
		"events", "flowcontrol.apiserver", "internal.apiserver", "networking", "node", "rbac.authorization", "resource", "scheduling", "storage", "storagemigration",
	}, name)
}

// PluralOf returns the resource of a built-in kind.
func PluralOf(kind string) string {
	switch lower := strings.ToLower(kind); {
	case lower == "endpoints":
		return lower
	case strings.HasSuffix(lower, "s"):
		return lower + "es"
	case strings.HasSuffix(lower, "y"):
		return strings.TrimSuffix(lower, "y") + "ies"
	default:
		return lower + "s"
	}
}

// AnyKindHolder describes a type for which [HoldsAnyKind] is true, by its [Name].
func AnyKindHolder(name string) (list, unstructured, ok bool) {
	name, list = strings.CutSuffix(name, "List")
	unstructured = name == unstructuredPath+".Unstructured"
	return list, unstructured, unstructured || name == MetaPath+".PartialObjectMetadata"
}

// ClusterAdmin is the default role that allows everything.
const ClusterAdmin = "cluster-admin"

// AggregatesToUsers reports whether a label adds a role's rules to the default roles for people.
func AggregatesToUsers(label string) bool {
	return strings.HasPrefix(label, "rbac.authorization.k8s.io/aggregate-to-")
}

// DefaultRoleMayAllow reports whether a role that a project does not define may allow a request. Only some default roles are known.
func DefaultRoleMayAllow(role, verb, group, resource string) bool {
	switch role {
	case "system:auth-delegator":
		return resource == "tokenreviews" || resource == "subjectaccessreviews"
	case "extension-apiserver-authentication-reader":
		return group == "" && resource == "configmaps" && verb != "create"
	case "view":
		return verb == "get" || verb == "list" || verb == "watch"
	}
	return !strings.HasPrefix(role, "system:openshift:scc:")
}

// PlatformLetsRead reports whether the only platform that serves a group lets all who are authenticated use a verb on it.
func PlatformLetsRead(group, verb string) bool {
	return (group == "console.openshift.io" || group == "project.openshift.io") && (verb == "get" || verb == "list" || verb == "watch")
}
