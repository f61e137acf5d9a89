package kube

import (
	"go/types"
	"slices"
	"strings"
)

// An Ordering is what a library function does with the order of its arguments' entries.
type Ordering uint8

// The orderings. With the zero value, [EffectOf] tells all that is known.
const (
	Scrambles       Ordering = iota + 1 // lists the entries of a map or a set as they come
	SortsCopy                           // returns the entries, sorted
	KeepsOrder                          // returns the entries of its arguments as they are
	Spells                              // returns a text or a hash that shows the order of lists, but not that of maps
	Joins                               // returns such a text of all its arguments, one after the other
	SpellsInto                          // adds such a text to its first argument
	StartsOver                          // empties its first argument
	PutsEntry                           // makes its last argument an entry of its first, or of a field of that
	ComparesInOrder                     // tells lists apart that differ only in order
)

// orderings lists names by import path. One that ends in "*" stands for every name that starts so.
var orderings = map[string]map[Ordering]string{
	"bytes":           {Spells: "Join Trim* Replace* Buffer.String Buffer.Bytes", SpellsInto: "Buffer.Write*", StartsOver: "Buffer.Reset", ComparesInOrder: "Equal"},
	"crypto/md5":      {Spells: "Sum"},
	"crypto/sha1":     {Spells: "Sum"},
	"crypto/sha256":   {Spells: "Sum*"},
	"crypto/sha512":   {Spells: "Sum*"},
	"encoding/base32": {Spells: "Encoding.EncodeToString"},
	"encoding/base64": {Spells: "Encoding.EncodeToString"},
	"encoding/hex":    {Spells: "EncodeToString"},
	"fmt":             {Joins: "Sprint* Append*", SpellsInto: "Fprint*"},
	"hash":            {Spells: "Hash.Sum Hash32.Sum32 Hash64.Sum64", StartsOver: "Hash.Reset"},
	"hash/crc32":      {Spells: "Checksum*"},
	"io":              {SpellsInto: "WriteString Writer.Write StringWriter.WriteString"},
	"maps":            {Scrambles: "Keys Values All", ComparesInOrder: "Equal"},
	"reflect":         {ComparesInOrder: "DeepEqual"},
	"slices":          {SortsCopy: "Sorted*", KeepsOrder: "Concat AppendSeq", ComparesInOrder: "Equal EqualFunc"},
	"strconv":         {Spells: "Itoa Format* Quote"},
	"strings":         {Joins: "Join", Spells: "Trim* Replace* ToLower ToUpper Builder.String", SpellsInto: "Builder.Write*", StartsOver: "Builder.Reset"},

	"github.com/google/go-cmp/cmp": {ComparesInOrder: "Equal Diff"},
	"github.com/samber/lo":         {Scrambles: "Keys Values Entries ToPairs MapToSlice", KeepsOrder: "Uniq"},

	"k8s.io/apimachinery/pkg/util/rand":                     {Spells: "SafeEncodeString"},
	"k8s.io/apimachinery/pkg/util/sets":                     {Scrambles: "Set.UnsortedList String.UnsortedList Int.UnsortedList Int32.UnsortedList Int64.UnsortedList"},
	"k8s.io/apimachinery/third_party/forked/golang/reflect": {ComparesInOrder: "Equalities.Deep*"},
	"k8s.io/kubernetes/pkg/util/hash":                       {SpellsInto: "DeepHashObject"},
	"k8s.io/utils/ptr":                                      {KeepsOrder: "Deref"},
	"k8s.io/utils/set":                                      {Scrambles: "Set.UnsortedList"},
	LabelsPath:                                              {KeepsOrder: "Merge"},
	MetaPath:                                                {PutsEntry: "SetMetaData*"},
	apiMetaPath:                                             {PutsEntry: "SetStatusCondition"},
}

// OrderingOf says what a function whose body is out of sight does with order.
func OrderingOf(fn types.Object) Ordering {
	for ordering, patterns := range orderings[strings.TrimPrefix(PathOf(fn), "golang.org/x/exp/")] {
		name := strings.TrimPrefix(Name(fn), PathOf(fn)+".")
		for pattern := range strings.FieldsSeq(patterns) {
			if prefix, isOpen := strings.CutSuffix(pattern, "*"); pattern == name || isOpen && strings.HasPrefix(name, prefix) {
				return ordering
			}
		}
	}
	if EffectOf(fn).Coding == Encoder {
		return Spells
	}
	return 0
}

// IsReaderOnly reports whether t is the client that can only read, which is the type of a manager's uncached one.
func IsReaderOnly(t types.Type) bool { return Is(t, ClientPath, "Reader") }

// MakesLiveClient reports whether fn returns a controller-runtime client that reads from the API server itself.
func MakesLiveClient(fn types.Object) bool {
	return PathOf(fn) == ClientPath && strings.HasPrefix(fn.Name(), "New") || IsControllerRuntime(PathOf(fn)) && fn.Name() == "GetAPIReader"
}

// RollsPods reports whether a built-in kind replaces its pods when its template changes.
func RollsPods(kind string) bool {
	return slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, kind)
}

// IsKeptInStep reports whether t is a built-in kind that controllers update to follow their input, and do not just create.
func IsKeptInStep(t types.Type) bool {
	return IsBuiltIn(t) && (RollsPods(Named(t).Name()) ||
		slices.Contains([]string{"Service", "ConfigMap", "Ingress", "NetworkPolicy", "Role", "ClusterRole", "CronJob"}, Named(t).Name()))
}
