package harness

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/apiserver"
)

// A rival is another writer, who acts once on the target.
type rival struct {
	deed string
	edit func(*apiserver.Object) // nil deletes the object
}

var (
	// bystander changes nothing that a program looks at, so it is no reason to give up a write.
	bystander = &rival{"adds an annotation", func(obj *apiserver.Object) { set(obj, "true", "metadata", "annotations", "rival") }}
	joiner    = &rival{"adds to the finalizers, taints and conditions", join}

	rivals = []*rival{
		bystander,
		joiner,
		{"changes the spec", changeSpec},
		{"changes the phase", func(obj *apiserver.Object) { set(obj, "Failed", "status", "phase") }},
		{"changes the label app", func(obj *apiserver.Object) { set(obj, "db", "metadata", "labels", "app") }},
		{"sets the label hold", func(obj *apiserver.Object) { set(obj, "true", "metadata", "labels", "hold") }},
		{"starts the deletion", func(obj *apiserver.Object) { obj.SetDeletionTimestamp(new(metav1.Unix(1, 0))) }},
		{"deletes the object", nil},
		{"recreates the object", recreate},
	}
)

func (r *rival) act(store *apiserver.Store, key apiserver.Key) {
	obj, err := store.Get(key)
	switch {
	case err != nil: // The program has deleted it.
	case r.edit == nil:
		store.Remove(key)
	default:
		r.edit(obj)
		// The Go type drops the fields that the kind lacks.
		typed := key.Kind.New()
		utilruntime.Must(json.Unmarshal([]byte(encode(obj.Object)), typed))
		store.Put(key, mustDecode(encode(typed)))
	}
}

func join(obj *apiserver.Object) {
	obj.SetFinalizers(append(obj.GetFinalizers(), "example.com/rival"))
	add(obj, map[string]any{"key": "rival", "effect": "NoSchedule"}, "spec", "taints")
	add(obj, map[string]any{"type": "Rival", "status": "True"}, "status", "conditions")
}

func changeSpec(obj *apiserver.Object) {
	set(obj, "pinned", "spec", "image")
	set(obj, int64(7), "spec", "replicas")
	set(obj, []any{map[string]any{"name": "main", "image": "pinned"}}, "spec", "containers")
	set(obj, "pinned", "spec", "podCIDR")
	set(obj, "pinned", "data", "mode")
}

func recreate(obj *apiserver.Object) {
	obj.SetUID("")
	obj.SetAnnotations(map[string]string{"recreated": "true"})
}

func set(obj *apiserver.Object, value any, path ...string) {
	utilruntime.Must(unstructured.SetNestedField(obj.Object, value, path...))
}

func add(obj *apiserver.Object, item any, path ...string) {
	list, _, _ := unstructured.NestedSlice(obj.Object, path...)
	set(obj, append(list, item), path...)
}
