package kube

import (
	"go/types"
	"slices"
	"strings"
)

const (
	restPath           = "k8s.io/client-go/rest"
	clientcmdPath      = "k8s.io/client-go/tools/clientcmd"
	electionPath       = "k8s.io/client-go/tools/leaderelection"
	objectsPath        = "k8s.io/apimachinery/pkg/runtime"
	sourcePath         = runtimeRoot + "/pkg/source"
	runtimeCachePath   = runtimeRoot + "/pkg/cache"
	runtimeBuilderPath = runtimeRoot + "/pkg/builder"
	runtimeManagerPath = runtimeRoot + "/pkg/manager"
	runtimeConfigPath  = ClientPath + "/config"
)

// Names of values that mean something where they are passed, as [DeclaredName] spells them.
const (
	ApplyPatch      = ClientPath + ".Apply"
	InClusterConfig = restPath + ".InClusterConfig"
	MetricsFilter   = runtimeRoot + "/pkg/metrics/filters.WithAuthenticationAndAuthorization"
)

// shortcuts are the variables by which controller-runtime's root package offers the functions of others.
var shortcuts = map[string]string{
	"NewManager": runtimeManagerPath + ".New", "GetConfig": runtimeConfigPath + ".GetConfig", "GetConfigOrDie": runtimeConfigPath + ".GetConfigOrDie",
	"NewControllerManagedBy": runtimeBuilderPath + ".ControllerManagedBy", "NewWebhookManagedBy": runtimeBuilderPath + ".WebhookManagedBy",
	"CreateOrUpdate": ControllerUtilPath + ".CreateOrUpdate", "CreateOrPatch": ControllerUtilPath + ".CreateOrPatch",
	"SetControllerReference": ControllerUtilPath + ".SetControllerReference",
}

// DeclaredName is [Name], but sees through the shortcuts of controller-runtime's root package.
func DeclaredName(obj types.Object) string {
	if PathOf(obj) == runtimeRoot && shortcuts[obj.Name()] != "" {
		return shortcuts[obj.Name()]
	}
	return Name(obj)
}

// A Product is what a library function makes.
type Product uint8

// The products. The operand is that of the [Making].
const (
	SameValue  Product = iota + 1 // the operand, or a copy
	SetsField                     // the receiver, after the operand has been stored in it
	FeedsItems                    // nothing, but its callback gets the items of the operand
	SameKind                      // an object, a source or a GroupVersionKind, of the operand's kind
	NamedKind                     // the operand's group and version, with the kind that operand 1 names
	NamedResource
	ParsedKind // from an apiVersion and a kind

	SameCluster // a client, a configuration or a builder with the operand's credentials
	ResourceClient
	StatusClient
	SubresourceClient
	ManagerClient // reads from the manager's cache
	LiveReader
	CacheReader
	Manager // from a configuration and options
	Cluster
	Client
	Controller // the call completes a builder
	Fake
	OwnConfig     // that of the process: in a Pod, its service account
	LoadedConfig  // from a file or a library, so maybe that of the process
	ForeignConfig // from data
)

// A Making says how the first result of a library function derives from its operands, which count a receiver as 0.
type Making struct {
	Product Product
	Operand int
	Field   string // for SetsField
}

// Fields that setters are taken to store in, next to Kind and APIVersion.
const (
	KindField        = "$kind"
	ResourceField    = "$resource"
	SubresourceField = "$subresource"
)

var makings = map[string]Making{
	runtimeManagerPath + ".New": {Product: Manager}, runtimeRoot + "/pkg/cluster.New": {Product: Cluster},
	ClientPath + ".New": {Product: Client}, ClientPath + ".NewWithWatch": {Product: Client}, runtimeCachePath + ".New": {Product: CacheReader},
	runtimeManagerPath + ".Options.AndFrom": {Product: SameValue}, runtimeManagerPath + ".Options.AndFromOrDie": {Product: SameValue},

	runtimeConfigPath + ".GetConfig": {Product: OwnConfig}, runtimeConfigPath + ".GetConfigOrDie": {Product: OwnConfig},
	runtimeConfigPath + ".GetConfigWithContext": {Product: LoadedConfig}, restPath + ".InClusterConfig": {Product: OwnConfig},
	clientcmdPath + ".RESTConfigFromKubeConfig": {Product: ForeignConfig}, clientcmdPath + ".NewClientConfigFromBytes": {Product: ForeignConfig},
	clientcmdPath + ".NewDefaultClientConfig": {Product: ForeignConfig}, clientcmdPath + ".NewNonInteractiveClientConfig": {Product: ForeignConfig},
	clientcmdPath + ".BuildConfigFromKubeconfigGetter": {Product: ForeignConfig}, restPath + ".AnonymousClientConfig": {Product: ForeignConfig},
	clientcmdPath + ".NewNonInteractiveDeferredLoadingClientConfig": {Product: LoadedConfig}, clientcmdPath + ".BuildConfigFromFlags": {Product: LoadedConfig},

	// A recorder of one's own writes nothing before its broadcaster has a sink, which is a request by itself.
	recordPath + ".EventBroadcaster.NewRecorder": {Product: Fake}, eventsPath + ".EventBroadcaster.NewRecorder": {Product: Fake},
	recordPath + ".NewFakeRecorder": {Product: Fake}, eventsPath + ".NewFakeRecorder": {Product: Fake},

	ClientPath + "/apiutil.GVKForObject": {Product: SameKind}, objectsPath + ".Scheme.New": {Product: SameKind, Operand: 1},
	objectsPath + ".unstructuredConverter.ToUnstructured": {Product: SameKind, Operand: 1}, ClientPath + ".ApplyConfigurationFromUnstructured": {Product: SameValue},
	sourcePath + ".Kind": {Product: SameKind, Operand: 1}, sourcePath + ".TypedKind": {Product: SameKind, Operand: 1}, sourcePath + ".NewKindWithCache": {Product: SameKind},
	apiMetaPath + ".ExtractList": {Product: SameValue}, apiMetaPath + ".EachListItem": {Product: FeedsItems},
	SchemaPath + ".GroupVersion.WithKind": {Product: NamedKind}, SchemaPath + ".GroupVersion.WithResource": {Product: NamedResource},
	SchemaPath + ".FromAPIVersionAndKind": {Product: ParsedKind}, SchemaPath + ".GroupVersion.String": {Product: SameValue},

	restPath + ".Request.Resource": {SetsField, 1, ResourceField}, restPath + ".Request.SubResource": {SetsField, 1, SubresourceField},

	"reflect.TypeOf": {Product: SameValue}, "reflect.ValueOf": {Product: SameValue}, "reflect.New": {Product: SameValue}, "reflect.Indirect": {Product: SameValue},
	"reflect.Type.Elem": {Product: SameValue}, "reflect.Value.Elem": {Product: SameValue}, "reflect.Value.Type": {Product: SameValue}, "reflect.Value.Interface": {Product: SameValue},
	"slices.Clone": {Product: SameValue}, "maps.Clone": {Product: SameValue}, "slices.Collect": {Product: SameValue}, "maps.Values": {Product: SameValue},
	"slices.DeleteFunc": {Product: SameValue},
}

var kindSetters = map[string]string{"SetGroupVersionKind": KindField, "SetKind": "Kind", "SetAPIVersion": "APIVersion"}

// MakingOf says what a call to fn makes. See [Classify] for the parameters.
func MakingOf(fn types.Object, sig *types.Signature, recv types.Type) Making {
	name, path, result := fn.Name(), PathOf(fn), firstResult(sig)
	if making, ok := makings[DeclaredName(fn)]; ok {
		return making
	}
	switch {
	case strings.HasSuffix(path, "/fake") || path == runtimeRoot+"/pkg/envtest":
		return Making{Product: Fake}
	case recv != nil:
		if making := methodMaking(fn, sig, recv); making.Product != 0 {
			return making
		}
	case strings.HasPrefix(name, "NewForConfig") || strings.Contains(name, "SharedInformerFactory"):
		return Making{Product: SameCluster} // as the generators name them
	}
	if !IsAPI(path) {
		if Is(result, restPath, "Config") && recv == nil && !lends(sig) {
			return Making{Product: LoadedConfig}
		}
		return Making{}
	}
	if recv != nil {
		return Making{Product: SameCluster}
	}
	for i := range sig.Params().Len() {
		if t := sig.Params().At(i).Type(); carriesCredentials(t) {
			return Making{Product: SameCluster, Operand: i}
		}
	}
	return Making{}
}

func methodMaking(fn types.Object, sig *types.Signature, recv types.Type) Making {
	name, result, params := fn.Name(), firstResult(sig), sig.Params().Len()
	switch {
	case name == "DeepCopy" || name == "DeepCopyObject" || name == "GetObjectKind" || name == "NewEmptyInstance":
		return Making{Product: SameValue}
	case kindSetters[name] != "" && params == 1:
		return Making{SetsField, 1, kindSetters[name]}
	case name == "GroupVersionKind" && params == 0:
		return Making{Product: SameKind}
	case name == "GroupVersionKindFor" && params == 1:
		return Making{Product: SameKind, Operand: 1}
	case IsControllerBuilder(recv) && (name == "Complete" || name == "Build"):
		return Making{Product: Controller}
	case (packageOfType(recv) == runtimeBuilderPath || Is(recv, restPath, "Request")) && Named(recv) == Named(result):
		return Making{Product: SameValue}
	case IsStatusSelector(fn, sig):
		return Making{Product: StatusClient}
	case IsSubresourceSelector(fn, sig):
		return Making{Product: SubresourceClient}
	case (name == "Resource" || name == "ForResource") && takes(sig, SchemaPath, "GroupVersionResource"):
		return Making{Product: ResourceClient}
	case params == 0 && name == "GetClient" && Is(result, ClientPath, "Client"):
		return Making{Product: ManagerClient}
	case params == 0 && name == "GetAPIReader":
		return Making{Product: LiveReader}
	case params == 0 && name == "GetCache":
		return Making{Product: CacheReader}
	case params == 0 && types.IsInterface(result) && packageOfType(result) != ClientPath, kindOfClient(result) != nil, strings.HasPrefix(name, "GetEventRecorder"):
		return Making{Product: SameCluster} // a step from a clientset or a factory to one of its kinds
	}
	return Making{}
}

// carriesCredentials reports whether requests can be made with a value of type t.
func carriesCredentials(t types.Type) bool {
	return Is(t, restPath, "Config", "Interface", "RESTClient") || Is(t, ClientPath, "Client", "Reader", "Writer", "WithWatch", "StatusClient") ||
		Is(t, runtimeCachePath, "Cache") || Is(t, dynamicPath, "Interface") || Is(t, cachePath, "Getter") || Is(t, "k8s.io/client-go/metadata", "Interface") ||
		Named(t) != nil && (Method(t, "GetAPIReader") != nil || Method(t, "Discovery") != nil || Method(t, "RESTClient") != nil || kindOfClient(t) != nil)
}

func lends(sig *types.Signature) bool {
	return slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(p *types.Var) bool { return carriesCredentials(p.Type()) })
}

// MayRequestUnseen reports whether a function is given credentials, with which it may make requests that are not known here.
func MayRequestUnseen(fn types.Object, sig *types.Signature, making Making) bool {
	path := PathOf(fn)
	if hasPrefix(path, electionPath, "k8s.io/client-go/scale", "k8s.io/client-go/tools/watch") {
		return lends(sig) || strings.HasSuffix(fn.Name(), "OrDie") || fn.Name() == "NewLeaderElector"
	}
	return lends(sig) && (making.Product == 0 && !IsAPI(path) || path == cachePath)
}

// HoldsCredentialsUnseen reports whether a field lets a library make requests that are not known here.
func HoldsCredentialsUnseen(field types.Object) bool {
	return !IsAPI(PathOf(field)) && carriesCredentials(field.Type())
}

// Wires reports whether a call to fn may bear on a binary's clients, schemes, controllers or webhooks.
func Wires(fn types.Object, sig *types.Signature, recv types.Type) bool {
	if recv != nil && IsObjectLike(recv) {
		return false
	}
	path := PathOf(fn)
	return takes(sig, objectsPath, "Scheme") || path == objectsPath || hasPrefix(path, runtimeRoot) && !hasPrefix(path, runtimeRoot+"/pkg/log")
}

// IsWiring reports whether t is a library's struct whose fields say how clients work, or which kind is meant.
func IsWiring(t types.Type) bool {
	path := packageOfType(t)
	return path == SchemaPath || HoldsAnyKind(t) || Is(t, MetaPath, TypeMeta, "GroupVersionKind") || Is(t, restPath, "Config", "ImpersonationConfig") ||
		strings.HasSuffix(path, "/v1") && Is(t, path, "EventSinkImpl") || Is(t, eventsPath, "EventSinkImpl") ||
		hasPrefix(path, runtimeRoot) && path != reconcilePath
}

// IsPlainData reports whether a value of type t can hold no client and no object of an unknown kind, and names no kind.
func IsPlainData(t types.Type) bool {
	if IsError(t) || IsContext(t) || IsObjectKey(t) || packageOfType(t) == reconcilePath && !types.IsInterface(t) && !isFunction(t) {
		return true
	}
	if path := packageOfType(t); path != "" && (libraryAt(path)["*"].Logs || path == "time") {
		return true
	}
	_, isStruct := pointee(t).Underlying().(*types.Struct)
	return isStruct && Method(t, "DeepCopyInto") != nil && !IsWiring(t)
}

func isFunction(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// IsClientOrObject reports whether t is an interface whose methods a library calls only on behalf of a request.
func IsClientOrObject(t types.Type) bool {
	return IsObjectLike(t) || packageOfType(t) == ClientPath || carriesCredentials(t)
}

// AdmitsByMethods returns the methods that the webhook builder looks for on the kind that fn is given.
func AdmitsByMethods(fn types.Object) []string {
	if Name(fn) == runtimeBuilderPath+".WebhookBuilder.For" {
		return []string{"Default", "ValidateCreate", "ValidateUpdate", "ValidateDelete"}
	}
	return nil
}

// ElectsByLease reports whether the manager that a function makes takes a Lease as its lock by default. That came in v0.12, along with BaseContext.
func ElectsByLease(newManager *types.Signature) bool {
	field, _, _ := types.LookupFieldOrMethod(newManager.Params().At(1).Type(), true, nil, "BaseContext")
	return field != nil
}

// RBACRule reports whether t is the type of a role's rules.
func RBACRule(t types.Type) bool {
	return Is(t, "k8s.io/api/rbac/v1", "PolicyRule") || Is(t, "k8s.io/api/rbac/v1beta1", "PolicyRule")
}
