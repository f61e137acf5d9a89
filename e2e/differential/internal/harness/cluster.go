package harness

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/apiserver"
)

const (
	namespace = "default"
	// target is the object that a program is given and a rival goes for. In a list it has neighbours on both sides.
	target = "b"
	// misfit is the object that the programs' filters and selectors reject.
	misfit = "d"
)

// The states in which a program finds the cluster.
var (
	usualCluster = newCluster(func(*apiserver.Object) {})
	bareCluster  = newCluster(func(obj *apiserver.Object) {
		obj.SetLabels(nil)
		obj.SetAnnotations(nil)
	})
	emptyCluster = apiserver.NewStore()
)

func newCluster(adjust func(*apiserver.Object)) *apiserver.Store {
	store := apiserver.NewStore()
	for _, kind := range apiserver.Kinds {
		for _, name := range []string{"a", target, "c", misfit} {
			key := apiserver.Key{Kind: kind, Name: name}
			obj := mustDecode(encode(initial(key)))
			adjust(obj)
			store.Put(key, obj)
		}
	}
	return store
}

func initialMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace,
		Name:      name,
		Labels:    map[string]string{"app": "web", "tier": "front"},
		// A map with one key becomes nil in the server's answer once that key is deleted.
		Annotations:     map[string]string{"pending": "true"},
		Finalizers:      []string{"example.com/earlier"},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Service", Name: "web", UID: "uid-web"}},
	}
}

func initial(key apiserver.Key) any {
	meta, image := initialMeta(key.Name), "v1"
	if key.Name == misfit {
		meta.Labels["app"], image = "db", "v0"
	}
	switch key.Kind {
	case apiserver.Widget:
		return api.Widget{ObjectMeta: meta, Spec: api.WidgetSpec{Image: image, Replicas: 1}, Status: api.WidgetStatus{Phase: "Running"}}
	case apiserver.Pod:
		return corev1.Pod{
			ObjectMeta: meta,
			Spec:       corev1.PodSpec{NodeName: "a", Containers: []corev1.Container{{Name: "main", Image: image}}},
			Status:     corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		}
	case apiserver.Node:
		meta.Namespace = ""
		return corev1.Node{ObjectMeta: meta, Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: "earlier", Effect: corev1.TaintEffectNoSchedule}}}}
	default:
		return corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"mode": "stored"}}
	}
}

// sharedLists are those that several controllers add to. Their order means nothing.
var sharedLists = [][]string{{"metadata", "finalizers"}, {"spec", "taints"}, {"status", "conditions"}}

// content returns an object's JSON without what depends on the order of writes, or "" for no object.
func content(stored string) string {
	if stored == "" {
		return ""
	}
	obj := mustDecode(stored)
	obj.SetResourceVersion("")
	obj.SetUID("")
	for _, path := range sharedLists {
		value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
		list, _ := value.([]any)
		slices.SortFunc(list, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	return encode(obj.Object)
}

func encode(value any) string {
	encoded, err := json.Marshal(value)
	utilruntime.Must(err)
	return string(encoded)
}

func mustDecode(encoded string) *apiserver.Object {
	obj, err := apiserver.Decode([]byte(encoded))
	utilruntime.Must(err)
	return obj
}
