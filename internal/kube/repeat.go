package kube

import (
	"go/types"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Repeatable reports whether a call to a function whose body is out of sight
// does nothing but compute, log, read from the API server and change the
// arguments that it returns. They count a receiver, whose type is recv, as 0.
func Repeatable(fn types.Object, sig *types.Signature, recv types.Type) (changed []int, ok bool) {
	if call, ok := Classify(fn, sig, recv); ok {
		if call.Style == Runtime {
			changed = []int{call.Object}
		}
		return changed, call.Verb == Get || call.Verb == List
	}
	effect, ok := Accessor(fn, sig, recv)
	if !ok {
		effect = EffectOf(fn)
	}
	switch effect.Action {
	case Sets, Changes, ChangesEntries, ChangesNested:
		return []int{effect.Arg}, true
	case DeepCopiesInto:
		return []int{1}, true
	case Returns, Clones, DeepCopies:
		return nil, true
	}
	switch path := PathOf(fn); {
	case OnlyLogs(fn), IsAssertion(fn), path == "sync" && strings.HasSuffix(strings.ToLower(fn.Name()), "lock"), selectsClient(sig, recv):
		return nil, true
	case worksOnValues(path):
		return changedValues(fn, sig, recv), true
	}
	return nil, isQuery(fn, sig)
}

var logMethod = regexp.MustCompile(`^(Trace|Debug|Info|Notice|Warn|Warning|Error|Print)(f|ln|w)?$`)

// OnlyLogs reports whether fn belongs to a logging library, or is a method such as Infof of some other logger.
func OnlyLogs(fn types.Object) bool {
	recv := receiverOf(fn)
	return IsLogging(fn) || recv != nil && Named(recv) != nil && strings.HasSuffix(strings.ToLower(Named(recv).Name()), "logger") && logMethod.MatchString(fn.Name())
}

// IsAssertion reports whether fn belongs to a library of test assertions.
func IsAssertion(fn types.Object) bool {
	return hasPrefix(PathOf(fn), "github.com/onsi/gomega", "github.com/stretchr/testify/assert", "github.com/stretchr/testify/require") ||
		PathOf(fn) == "testing" && hasPrefix(fn.Name(), "Error", "Fatal", "Helper") ||
		strings.HasPrefix(PathOf(fn), "github.com/onsi/ginkgo") && (fn.Name() == "By" || fn.Name() == "Fail" || fn.Name() == "GinkgoHelper")
}

// selectsClient recognises the steps of clientset.CoreV1().Pods(namespace), and their like.
func selectsClient(sig *types.Signature, recv types.Type) bool {
	if recv == nil || sig.Results().Len() != 1 {
		return false
	}
	result := sig.Results().At(0).Type()
	_, gets := Getter(result)
	return gets || Method(result, "RESTClient") != nil || Is(result, ClientPath, "StatusWriter", "SubResourceWriter", "SubResourceClient")
}

// worksOnValues reports whether a package has no state, so that its functions can only change their arguments.
func worksOnValues(path string) bool {
	switch strings.TrimPrefix(path, "golang.org/x/exp/") {
	case "", "bytes", "cmp", "context", "errors", "fmt", "maps", "math", "net/netip", "net/url", "path", "reflect", "regexp", "slices",
		"sort", "strconv", "strings", "time", "unicode", "encoding/base64", "encoding/hex", "encoding/json", "github.com/pkg/errors",
		"sigs.k8s.io/yaml", "k8s.io/utils/ptr", "k8s.io/utils/pointer", "k8s.io/utils/net", "k8s.io/utils/integer", "k8s.io/utils/strings/slices":
		return true
	}
	part, ok := strings.CutPrefix(path, "k8s.io/apimachinery/pkg/")
	return ok && hasPrefix(part, "api/", "apis/", "conversion", "fields", "labels", "runtime/schema", "types", "util/intstr", "util/sets", "util/validation") ||
		hasPrefix(path, "k8s.io/api/", "github.com/google/go-cmp/")
}

// changedValues returns the arguments that a function of a stateless package changes.
func changedValues(fn types.Object, sig *types.Signature, recv types.Type) []int {
	first := 0
	if recv != nil {
		first = 1
	}
	var changed []int
	onlyFails := sig.Results().Len() == 1 && IsError(sig.Results().At(0).Type()) && sig.Params().Len() > 0 && ErrorUseOf(fn) == 0
	if sig.Results().Len() == 0 || onlyFails {
		for i := range first + sig.Params().Len() { // it has no other way to give an answer
			changed = append(changed, i)
		}
		return changed
	}
	switch firstWord(fn.Name()) {
	case "Set", "Add", "Insert", "Delete", "Remove", "Clear", "Pop", "Write", "Read", "Next", "Round", "Mul", "Compact", "Replace", "Fprint", "Fprintf", "Fprintln":
		if _, byValue := underlying(receiverOf(fn)).(*types.Struct); !byValue {
			return []int{0}
		}
	case "As", "Sscan", "Sscanf":
		if sig.Params().Len() > 1 {
			return []int{first + sig.Params().Len() - 1}
		}
	}
	return nil
}

func underlying(t types.Type) types.Type {
	if t == nil {
		return nil
	}
	return t.Underlying()
}

// isQuery reports whether fn, by Go's conventions for names, only gives an answer.
func isQuery(fn types.Object, sig *types.Signature) bool {
	if sig.Results().Len() == 0 || IsError(sig.Results().At(0).Type()) && ErrorUseOf(fn) == 0 || strings.Contains(fn.Name(), "Or") {
		return false
	}
	words := []string{
		"Get", "Is", "Has", "Contains", "Find", "Equal", "Equals", "Compare", "Matches", "String", "Len", "Ignore",
		"Enabled", "Greater", "Join", "Less", "Parse", "Recognizes", "Split", "To4", "To16",
	}
	return slices.Contains(words, firstWord(fn.Name())) || IsKeyOf(fn) || Name(fn) == MetaPath+".NewControllerRef"
}

func firstWord(name string) string {
	if i := strings.IndexFunc(name[1:], unicode.IsUpper); i >= 0 {
		return name[:1+i]
	}
	return name
}
