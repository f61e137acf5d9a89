package kube

// Stubs declares what fixes use of packages that the fixed package may not import yet, as every supported version has it.
// A driver shows an analyzer no more of those than the imported packages refer to.
var Stubs = map[string]string{
	"encoding/json":    "func Unmarshal([]byte, any) error",
	"errors":           "func New(string) error",
	"fmt":              "func Errorf(string, ...any) error",
	"maps":             "func Keys[M ~map[K]V, K comparable, V any](M) func(func(K) bool) { return nil }",
	"sort":             "func Strings([]string); func Slice(any, func(i, j int) bool)",
	"net/http":         "const StatusBadRequest, StatusConflict = 400, 409",
	"slices":           "func Contains[S ~[]E, E comparable](S, E) bool { return false }; func Sorted[E any](func(func(E) bool)) []E { return nil }",
	AdmissionPath:      "func Errored(int32, error) Response; type Response struct{}",
	ClientPath:         "func IgnoreNotFound(error) error; func ObjectKeyFromObject(any) key; type ObjectKey = key; type key = struct{ Namespace, Name string }",
	ControllerUtilPath: "func AddFinalizer(interface{ SetFinalizers([]string) }, string)",
	ErrorsPath:         "func IsNotFound(error) bool; func NewConflict(any, string, error) error",
	LabelsPath:         "type Set map[string]string; func (Set) Has(string) bool; func (Set) Get(string) string; func (Set) Lookup(string) (string, bool); type matcher interface{ Matches(any) bool }; func Parse(string) (matcher, error); func SelectorFromSet(map[string]string) matcher",
	MetaPath:           `const StatusReasonConflict = "Conflict"; type PartialObjectMetadata struct{ ResourceVersion string }`,
	RetryPath:          "var DefaultBackoff struct{}; func RetryOnConflict(struct{}, func() error) error",
	ReviewPath:         `const Update = "UPDATE"`,
	SchemaPath:         "type GroupResource struct{ Group, Resource string }",
	betaReviewPath:     `const Update = "UPDATE"`,
}
