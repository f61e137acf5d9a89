package kube

import (
	"go/types"
	"slices"
	"strings"
)

// A Side is a set of things that code does besides reading and changing memory, logging and reading from the API server.
type Side uint8

// The side effects.
const (
	Reports Side = 1 << iota // prints, records an event or counts in a metric
	Sends                    // writes to the API server
	Syncs                    // uses a lock, a channel, a wait group or a cancel function
	Acts                     // does something else that is known to touch only its arguments, such as sleeping or ending the program
	Unknown                  // may do anything

	AnySide = Reports | Sends | Syncs | Acts | Unknown
)

// A Conduct is all that a call to a library does. Findings may go by [EffectOf], which gives whole packages
// the benefit of the doubt. Fixes may not.
type Conduct struct {
	Effect
	Side Side
}

// ConductOf returns what a function whose body is out of sight does. recv is the type of the operand, or nil.
func ConductOf(fn types.Object, sig *types.Signature, recv types.Type) Conduct {
	if effect, ok := Accessor(fn, sig, recv); effect.CallsBack || EffectOf(fn).CallsBack {
		return Conduct{Side: Unknown}
	} else if ok {
		return Conduct{Effect: effect}
	}
	if conduct, ok := listedConduct(fn); ok {
		return conduct
	}
	effect := EffectOf(fn)
	switch declared, _ := fn.(*types.Func); {
	case declared != nil && NeverReturns(declared), isAssertion(fn):
		return Conduct{reads, Acts}
	case effect.Logs && !hasPrefix(fn.Name(), "Set", "Init", "Replace", "Redirect", "Add", "Register", "Start", "Stop"):
		return Conduct{Effect: effect}
	case IsEvent(fn) && strings.Contains(fn.Name(), "Event") && sig.Results().Len() == 0:
		return Conduct{readsIdentity, Reports}
	case selectsClient(sig, recv):
		return Conduct{Effect: reads}
	case effect.Coding == Decoder && !readsStream(fn):
		return Conduct{Effect: effect}
	case effect.Action > Reads, effect.Looks != "", effect.Coding == Encoder && recv == nil && fn.Name() != "Encode":
		return Conduct{Effect: effect}
	}
	return Conduct{Side: Unknown}
}

// conducts adds to the table of libraries what else a fix may rely on, by import path. A key
// lists names as that table spells them, except that "*" leaves out the methods of the package.
var conducts = map[string]map[string]Conduct{
	"":                {"error.Error": computes},
	"bytes":           {"Equal Compare Contains* Has* Index*": computes},
	"cmp":             {"*": computes},
	"context":         {"Background TODO WithValue Context.Value Context.Err Context.Deadline": computes, "WithCancel WithTimeout WithDeadline": {reads, Acts}},
	"encoding/base64": {"Encoding.EncodeToString Encoding.DecodeString": computes},
	"encoding/hex":    {"EncodeToString DecodeString": computes},
	"errors":          {"New Is Join Unwrap": computes, "As": {Effect: Effect{Action: Changes, Arg: 1}}},
	"fmt":             {"Sprint* Errorf": computes, "Print*": {reads, Reports}},
	"maps":            {"Equal* Keys Values All": computes},
	"math":            {"*": computes},
	"net":             {"ParseIP ParseCIDR JoinHostPort SplitHostPort IP.To4 IP.To16 IP.String IP.Equal IPNet.Contains IPNet.String": computes},
	"net/netip":       {"Parse* Addr.Is* Addr.String Prefix.Contains Prefix.String": computes},
	"path":            {"*": computes},
	"reflect":         {"DeepEqual": computes},
	"regexp":          {"MustCompile Regexp.MatchString Regexp.FindString* Regexp.ReplaceAllString": computes},
	"slices":          {"Contains* Index* Equal* Min* Max* Concat Sorted* Collect": computes},
	"strconv":         {"Atoi Itoa Parse* Format* Quote Unquote": computes},
	"strings":         {"* Replacer.Replace Builder.String Builder.Len": computes, "Builder.Write*": {Effect: changes}},
	"sync":            {"Mutex.* RWMutex.* Locker.* WaitGroup.Add WaitGroup.Done WaitGroup.Wait": {reads, Syncs}},
	"sync/atomic":     {"Add* Int32.Add Int64.Add Uint32.Add Uint64.Add": {changes, Reports}},
	"time": {
		"Now Since Until Unix* Date Parse* Duration.* Time.Add* Time.Sub Time.After Time.Before Time.Equal Time.IsZero Time.Format Time.String Time.UTC Time.Unix* Time.Truncate Time.Round": computes,
		"Sleep": {reads, Acts},
	},
	"unicode": {"*": computes},

	"github.com/pkg/errors": {"New Errorf Wrap* With* Is Cause": computes},
	"github.com/prometheus/client_golang/prometheus": {
		"CounterVec.With* GaugeVec.With* HistogramVec.With* Counter.Inc Counter.Add Gauge.Set Gauge.Inc Gauge.Dec Gauge.Add Observer.Observe": {reads, Reports},
	},

	ErrorsPath:                             {"* StatusError.Error StatusError.Status": computes},
	LabelsPath:                             {"SelectorFrom* Everything Equals Merge Parse FormatLabels Set.* Selector.Matches Selector.String": computes},
	MetaPath:                               {"Now NewTime Has* LabelSelectorAs* Time.IsZero Time.Before Time.Equal": computes},
	SchemaPath:                             {"* GroupVersion.* GroupVersionKind.* GroupVersionResource.* GroupKind.* GroupResource.*": computes},
	typesPath:                              {"NamespacedName.*": computes},
	"k8s.io/apimachinery/pkg/api/resource": {"MustParse ParseQuantity New* Quantity.IsZero Quantity.Equal Quantity.Cmp* Quantity.Value Quantity.MilliValue": computes},
	"k8s.io/apimachinery/pkg/util/intstr":  {"From* Parse IntOrString.IntValue IntOrString.String": computes},
	"k8s.io/apimachinery/pkg/util/sets":    {"New* List Set.Has* Set.Len Set.UnsortedList String.Has* String.Len String.List": computes, "Set.Insert Set.Delete String.Insert String.Delete": {Effect: changesEntries}},
	"k8s.io/apimachinery/third_party/forked/golang/reflect": {"Equalities.Deep*": computes},
	"k8s.io/utils/pointer":        {"*": computes},
	"k8s.io/utils/ptr":            {"Deref Equal": computes},
	"k8s.io/utils/strings/slices": {"Contains Equal Index": computes},
	apiMetaPath:                   {"FindStatusCondition IsStatusCondition*": computes},
	unstructuredPath:              {"Nested* Unstructured.Get*": computes},

	runtimeRoot:                  {"LoggerInto": computes},
	runtimeRoot + "/pkg/log":     {"IntoContext": computes},
	AdmissionPath:                {"RequestFromContext Allowed Denied Errored ValidationResponse Patched PatchResponseFromRaw Response.WithWarnings": computes},
	runtimeRoot + "/pkg/webhook": {"Allowed Denied Errored Patched": computes},
	ClientPath:                   {"MergeFrom* StrategicMergeFrom RawPatch Ignore* Client.Scheme": computes},
}

var computes = Conduct{Effect: reads}

func listedConduct(fn types.Object) (Conduct, bool) {
	name := strings.TrimPrefix(Name(fn), PathOf(fn)+".")
	for names, conduct := range conducts[strings.TrimPrefix(PathOf(fn), "golang.org/x/exp/")] {
		for pattern := range strings.FieldsSeq(names) {
			prefix, isOpen := strings.CutSuffix(pattern, "*")
			if pattern == name || isOpen && strings.HasPrefix(name, prefix) && strings.Contains(prefix, ".") == strings.Contains(name, ".") {
				return conduct, true
			}
		}
	}
	return Conduct{}, false
}

// isAssertion reports whether fn can at most fail a test. Eventually and its kin run what they are given.
func isAssertion(fn types.Object) bool {
	return hasPrefix(PathOf(fn), "github.com/onsi/gomega", "github.com/stretchr/testify/assert", "github.com/stretchr/testify/require") &&
		!hasPrefix(fn.Name(), "Eventually", "Consistently", "Never")
}

func readsStream(fn types.Object) bool {
	return fn.Name() == "Decode" && !strings.HasPrefix(PathOf(fn), runtimeRoot) && !strings.HasPrefix(PathOf(fn), "k8s.io/apimachinery/pkg/runtime")
}

// selectsClient recognises the steps of clientset.CoreV1().Pods(namespace) and lister.Pods(namespace) as the generators write them.
func selectsClient(sig *types.Signature, recv types.Type) bool {
	if recv == nil || sig.Results().Len() != 1 {
		return false
	}
	result := sig.Results().At(0).Type()
	isGenerated := func(t types.Type) bool {
		_, reads := ReadMethod(t, "List")
		return reads || Method(t, "RESTClient") != nil || Method(t, "Discovery") != nil || Is(t, dynamicPath, "Interface", "DynamicClient")
	}
	return isGenerated(recv) && isGenerated(result) && !slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(p *types.Var) bool {
		return !types.Identical(p.Type(), types.Typ[types.String]) && !Is(p.Type(), SchemaPath, "GroupVersionResource")
	})
}

// IsConflictRetry reports whether fn does nothing but run its function, wait and run it again.
func IsConflictRetry(fn types.Object) bool {
	runner := RunnerOf(fn)
	return runner == RetriesConflicts || runner == RetriesChosen
}
