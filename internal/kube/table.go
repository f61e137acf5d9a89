package kube

import (
	"go/types"
	"regexp"
	"strings"
)

// A library says what the functions of one package do. A key is "Func" or "Type.Method". A name that ends in "*"
// stands for every name that starts so, and "*" alone for the rest of the package. A function with no key is unknown code.
type library map[string]Effect

var (
	reads          = Effect{Action: Reads}
	readsIdentity  = Effect{Action: Reads, Looks: ObjectName}
	readsOwners    = Effect{Action: Reads, Looks: OwnerReferences}
	changes        = Effect{Action: Changes}
	removes        = Effect{Action: Changes, Removes: true}
	setsOwner      = Effect{Action: Changes, Arg: 1, Field: OwnerReferences}
	removesOwner   = Effect{Action: Changes, Arg: 1, Field: OwnerReferences, Removes: true}
	setsCondition  = Effect{Action: Changes, Field: Conditions}
	clones         = Effect{Action: Clones}
	changesEntries = Effect{Action: ChangesEntries}
	removesEntries = Effect{Action: ChangesEntries, Removes: true}
	reorders       = Effect{Action: ChangesEntries, Reorders: true}
	sortsByMethods = Effect{Action: ChangesEntries, Reorders: true, CallsBack: true}
	findsEntry     = Effect{Action: Reads, Gives: AnEntry}
	testsEntries   = Effect{Action: Reads, Feeds: AnEntry}
	visitsEntries  = Effect{Feeds: AnEntry}
	visitsItems    = Effect{Feeds: AnItem}
	passesOn       = Effect{Action: Reads, Gives: Itself}
	logs           = Effect{Action: Reads, Logs: true}
	random         = Effect{Random: true}
	encodes        = Effect{Action: Reads, Coding: Encoder}
	toUnstructured = Effect{Action: Reads, Coding: Encoder, Arg: 1, Gives: OwnContent}
	decodes        = Effect{Coding: Decoder}

	onlyReads        = library{"*": reads}
	onlyLogs         = library{"*": logs}
	serialises       = library{"Marshal*": encodes, "Encoder.Encode": encodes, "Unmarshal*": decodes, "Decoder.Decode": decodes}
	objectConditions = library{
		"Get*": reads, "Has*": reads, "Is*": reads, "Getter.*": reads, "Mark*": setsCondition, "Delete": setsCondition,
		"Set": setsCondition, "SetSummary": setsCondition, "SetMirror": setsCondition, "SetAggregate": setsCondition,
	}
	listConditions = library{"Find*": reads, "Is*": reads, "Set*": changes, "Remove*": removes}
)

// libraries is all that is known of code whose body is out of sight, by import path. A path
// has no major version, and one that ends in "/..." also stands for the packages below it.
var libraries = map[string]library{
	// The standard library.
	"bytes": onlyReads, "cmp": onlyReads, "errors": onlyReads, "math": onlyReads, "path": onlyReads,
	"regexp": onlyReads, "strconv": onlyReads, "strings": onlyReads, "time": onlyReads, "encoding/json": serialises,
	"context": {"*": reads, "WithCancel*": passesOn, "WithDeadline*": passesOn, "WithTimeout*": passesOn, "WithoutCancel": passesOn},
	"fmt":     {"*": reads, "Print*": logs},
	"testing": {"*": reads, "common.Log*": logs, "TB.Log*": logs},
	"reflect": {"DeepEqual": reads, "TypeOf": reads},
	"maps":    {"*": reads, "Clone": clones, "All": clones, "Values": clones, "Collect": clones, "Copy": changesEntries, "Insert": changesEntries, "DeleteFunc": removesEntries},
	"slices": {
		"*": reads, "Clone": clones, "Delete": removesEntries, "DeleteFunc": removesEntries, "Compact*": changesEntries, "Replace": changesEntries,
		"All": clones, "Backward": clones, "Values": clones, "Collect": clones, "SortedFunc": clones, // an iterator counts as a list of what it yields
		"ContainsFunc": testsEntries, "IndexFunc": testsEntries,
		"Reverse": reorders, "Sort": reorders, "SortFunc": reorders, "SortStableFunc": reorders,
	},
	"sort": {"Slice": reorders, "SliceStable": reorders, "Strings": reorders, "Ints": reorders, "Float64s": reorders, "Sort": sortsByMethods, "Stable": sortsByMethods, "Reverse": passesOn, "Search*": reads},

	// Sources of passwords and keys.
	"crypto/rand": {"*": random}, "math/rand": {"*": random}, "crypto/rsa": {"Generate*": random}, "crypto/ecdsa": {"Generate*": random},
	"crypto/ed25519": {"Generate*": random}, "k8s.io/apimachinery/pkg/util/rand": {"String": random}, "k8s.io/apimachinery/pkg/util/uuid": {"NewUUID": random},
	"k8s.io/client-go/util/cert": {"Generate*": random}, "k8s.io/client-go/util/keyutil": {"Make*": random},
	"github.com/google/uuid":                    {"New": random, "NewString": random, "NewRandom": random},
	"github.com/sethvargo/go-password/password": {"Generate": random, "MustGenerate": random, "Generator.*": random},

	// Loggers.
	"log": onlyLogs, "log/slog": onlyLogs, "k8s.io/klog/...": onlyLogs, runtimeRoot + "/pkg/log/...": onlyLogs,
	"github.com/go-logr/...": onlyLogs, "go.uber.org/zap/...": onlyLogs, "github.com/sirupsen/logrus": onlyLogs,
	"github.com/golang/glog": onlyLogs, "github.com/rs/zerolog/...": onlyLogs, "github.com/go-kit/log/...": onlyLogs,
	"github.com/go-kit/kit/log/...": onlyLogs, "github.com/hashicorp/go-hclog": onlyLogs, "github.com/containerd/log": onlyLogs,
	"knative.dev/pkg/logging": onlyLogs, "istio.io/pkg/log": onlyLogs, "istio.io/istio/pkg/log": onlyLogs, "kubevirt.io/client-go/log": onlyLogs,
	"github.com/cloudnative-pg/machinery/pkg/log": onlyLogs, "github.com/crossplane/crossplane-runtime/pkg/logging": onlyLogs,

	// Kubernetes.
	ErrorsPath: onlyReads, LabelsPath: onlyReads, typesPath: onlyReads, SchemaPath: onlyReads, recordPath: onlyReads, eventsPath: onlyReads,
	"k8s.io/apimachinery/pkg/util/sets": onlyReads, "k8s.io/apimachinery/pkg/util/diff": onlyReads,
	"k8s.io/apimachinery/pkg/util/validation/...": onlyReads, "k8s.io/apimachinery/pkg/api/validation": onlyReads,
	"k8s.io/apimachinery/third_party/forked/golang/reflect": onlyReads, // equality.Semantic
	JSONPath: serialises, "sigs.k8s.io/yaml": serialises, "sigs.k8s.io/json": serialises, "k8s.io/apimachinery/pkg/util/yaml": serialises,
	"k8s.io/utils/pointer": onlyReads, "k8s.io/utils/ptr": {"*": reads, "To": clones},
	"k8s.io/utils/strings/slices":          {"Contains": reads, "Equal": reads, "Index": reads, "Clone": clones},
	"k8s.io/apimachinery/pkg/util/runtime": {"HandleError": logs},
	"k8s.io/apimachinery/pkg/util/intstr":  {"Get*": reads, "IntOrString.String": reads, "IntOrString.IntValue": reads},
	"k8s.io/apimachinery/pkg/api/resource": {
		"Quantity.String": reads, "Quantity.IsZero": reads, "Quantity.Equal": reads, "Quantity.Cmp*": reads, "Quantity.Value": reads,
		"Quantity.MilliValue": reads, "Quantity.Set*": changes,
	},
	"k8s.io/apimachinery/pkg/runtime": {
		"Scheme.Default": {Action: Changes, Arg: 1}, "Scheme.ObjectKinds": readsIdentity, "Object.GetObjectKind": readsIdentity,
		"Scheme.Convert": decodes, "Decode*": decodes, "Decoder.Decode": decodes, "Encode": encodes, "Encoder.Encode": encodes,
		"UnstructuredConverter.ToUnstructured": toUnstructured, "UnstructuredConverter.FromUnstructured*": decodes,
		"unstructuredConverter.ToUnstructured": toUnstructured, "unstructuredConverter.FromUnstructured*": decodes,
	},
	MetaPath: {
		"SetMetaDataAnnotation": {Action: Changes, Field: Annotations, InPlace: true}, "SetMetaDataLabel": {Action: Changes, Field: Labels, InPlace: true},
		"GetControllerOf*": readsOwners, "IsControlledBy": readsOwners, "NewControllerRef": readsIdentity,
		"Has*": reads, "LabelSelectorAs*": reads, "FormatLabelSelector": reads, "Object.Get*": reads, "ObjectMeta.Get*": reads, "ListMeta.Get*": reads,
		"Time.IsZero": reads, "Time.Before": reads, "Time.Equal": reads, "MicroTime.IsZero": reads, "MicroTime.Before": reads, "MicroTime.Equal": reads,
		"TypeMeta.GetObjectKind": readsIdentity, "TypeMeta.GroupVersionKind": readsIdentity, "TypeMeta.SetGroupVersionKind": changes,
	},
	apiMetaPath: {
		"SetStatusCondition": {Action: Changes, InPlace: true}, "RemoveStatusCondition": removes, "FindStatusCondition": findsEntry, "Is*": reads,
		"Accessor": {Action: Returns}, "EachListItem": visitsItems, "ExtractList": {Gives: AnItem},
	},
	unstructuredPath: {
		"Nested*": reads, "NestedFieldNoCopy": {Action: Reads, Gives: NestedValue}, "UnstructuredList.EachListItem": visitsItems,
		"SetNested*": {Action: ChangesNested}, "RemoveNestedField": {Action: ChangesNested, Removes: true},
		"Unstructured.UnstructuredContent": {Action: Returns, Field: Content}, "Unstructured.Get*": reads, "Unstructured.Is*": reads,
		"Unstructured.GetKind": readsIdentity, "Unstructured.GetAPIVersion": readsIdentity, "Unstructured.GetObjectKind": readsIdentity,
		"Unstructured.GroupVersionKind": readsIdentity, "Unstructured.MarshalJSON": encodes, "Unstructured.UnmarshalJSON": decodes,
		"Unstructured.Set*": changes,
	},
	corePath:                           {"ResourceList.*": reads, "Taint.*": reads, "Toleration.*": reads},
	cachePath:                          {"ListAll*": {Feeds: AStoredItem}, "MetaNamespaceKeyFunc": readsIdentity, "DeletionHandling*": readsIdentity, "MetaObjectToName": readsIdentity, "ObjectToName": readsIdentity},
	"k8s.io/client-go/tools/reference": onlyReads,
	"k8s.io/component-helpers/scheduling/...": onlyReads,
	"k8s.io/kubernetes/pkg/api/v1/pod":        {"Get*": reads, "Is*": reads, "Find*": reads},
	"k8s.io/kubectl/pkg/util/podutils":        {"Is*": reads},

	// controller-runtime.
	runtimeRoot: {"SetControllerReference": setsOwner, "LoggerFrom": logs},
	ControllerUtilPath: {
		"AddFinalizer*": {Action: Changes, Field: Finalizers}, "RemoveFinalizer*": {Action: Changes, Field: Finalizers, Removes: true, InPlace: true},
		"SetControllerReference": setsOwner, "SetOwnerReference": setsOwner, "RemoveOwnerReference": removesOwner, "RemoveControllerReference": removesOwner,
		"ContainsFinalizer": {Action: Reads, Looks: Finalizers}, "HasControllerReference": readsOwners, "HasOwnerReference": readsOwners,
	},
	ClientPath: {
		"MergeFrom*": reads, "StrategicMergeFrom": reads, "ObjectKeyFromObject": readsIdentity, "Ignore*": reads,
		"Client.GroupVersionKindFor": readsIdentity, "Client.IsObjectNamespaced": readsIdentity, "Patch.Data": reads,
		"ApplyConfigurationFromUnstructured": {Gives: Itself},
	},
	ClientPath + "/apiutil": {"GVKForObject": readsIdentity, "IsObjectNamespaced": readsIdentity},
	AdmissionPath:           {"Decoder.Decode*": decodes},

	// Conditions, as frameworks keep them.
	clusterAPIRoot + "/util":                                               {"Get*": reads, "Has*": reads, "Is*": reads, "ObjectKey": readsIdentity},
	clusterAPIRoot + "/util/annotations":                                   {"Has*": reads, "Is*": reads},
	clusterAPIRoot + "/util/patch":                                         {"NewHelper": reads},
	clusterAPIRoot + "/util/deprecated/v1beta1/patch":                      {"NewHelper": reads},
	clusterAPIRoot + "/util/conditions/...":                                objectConditions,
	clusterAPIRoot + "/util/deprecated/v1beta1/conditions/...":             objectConditions,
	"github.com/fluxcd/pkg/runtime/conditions":                             objectConditions,
	"github.com/openshift/custom-resource-status/conditions/v1":            listConditions,
	"github.com/openshift/library-go/pkg/config/clusteroperator/v1helpers": listConditions,
	"github.com/openshift/library-go/pkg/operator/v1helpers": {
		"Find*": reads, "Is*": reads, "SetOperatorCondition": changes, "RemoveOperatorCondition": removes,
	},
	"github.com/crossplane/crossplane-runtime/apis/common/...": {"ConditionedStatus.SetConditions": changes, "ConditionedStatus.GetCondition": reads},
	"github.com/openstack-k8s-operators/lib-common/modules/common/condition": {
		"Conditions.Set": changes, "Conditions.Mark*": changes, "Conditions.Remove": removes, "Conditions.Get": reads, "Conditions.Has": reads, "Conditions.Is*": reads,
	},
	"knative.dev/pkg/apis":          {"Condition.Is*": reads, "Condition.Get*": reads},
	"knative.dev/pkg/apis/duck/...": {"Status.SetConditions": changes, "Status.GetCondition*": reads},
	"knative.dev/pkg/kmeta":         {"NewControllerRef": readsIdentity},

	// Others.
	"github.com/pkg/errors": onlyReads, "github.com/google/go-cmp/...": onlyReads,
	"github.com/onsi/gomega/...": onlyReads, "github.com/stretchr/testify/...": onlyReads,
	"github.com/samber/lo":        {"Contains*": reads, "Find*": reads, "IndexOf": reads, "FromPtr*": reads, "ForEach": visitsEntries, "Map": visitsEntries, "Filter": {Action: Clones, Feeds: AnEntry, CallsBack: true}},
	"github.com/json-iterator/go": serialises, "github.com/goccy/go-json": serialises, "github.com/ghodss/yaml": serialises,
	"gopkg.in/yaml.v2": serialises, "gopkg.in/yaml.v3": serialises,
}

// EffectOf returns the effect of a function, or of a variable that holds one, whose body is out of sight.
func EffectOf(fn types.Object) Effect {
	functions := libraryAt(PathOf(fn))
	if functions == nil {
		return Effect{}
	}
	key := strings.TrimPrefix(Name(fn), PathOf(fn)+".")
	if effect, ok := functions[key]; ok {
		return effect
	}
	for n := len(key); n >= len(key)-len(fn.Name()); n-- {
		if effect, ok := functions[key[:n]+"*"]; ok {
			return effect
		}
	}
	return functions["*"]
}

// majorVersion matches the version in a module's path. A folder of API types may be spelt alike, so exact paths come first.
var majorVersion = regexp.MustCompile(`/v[2-9]\b`)

func libraryAt(path string) library {
	path = strings.TrimPrefix(path, "golang.org/x/exp/")
	if functions, ok := libraries[path]; ok {
		return functions
	}
	if strings.Contains(path, "/v") {
		path = majorVersion.ReplaceAllString(path, "")
	}
	if functions, ok := libraries[path]; ok {
		return functions
	}
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '/') {
		if functions, ok := libraries[path[:end]+"/..."]; ok {
			return functions
		}
	}
	return nil
}
