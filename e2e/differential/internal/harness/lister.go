package harness

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/apiserver"
)

// A podCache follows the store with no lag, and remembers what each of its objects looked like.
type podCache struct {
	store   *apiserver.Store
	indexer cache.Indexer
	pods    []cachedPod
}

type cachedPod struct {
	pod      *corev1.Pod
	pristine string
}

func (c *podCache) lister() listers.PodLister {
	c.indexer = cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{})
	c.store.OnChange = c.refresh
	for _, name := range c.store.Names(apiserver.Pod) {
		c.refresh(apiserver.Key{Kind: apiserver.Pod, Name: name})
	}
	return listers.NewPodLister(orderedIndexer{c.indexer})
}

func (c *podCache) refresh(key apiserver.Key) {
	if key.Kind != apiserver.Pod {
		return
	}
	pod := &corev1.Pod{ObjectMeta: initialMeta(key.Name)}
	utilruntime.Must(c.indexer.Delete(pod))
	if stored, err := c.store.Get(key); err == nil {
		pod = &corev1.Pod{}
		utilruntime.Must(json.Unmarshal([]byte(encode(stored)), pod))
		utilruntime.Must(c.indexer.Add(pod))
		c.pods = append(c.pods, cachedPod{pod, encode(pod)})
	}
}

// corrupted names the cached objects that the program has changed.
func (c *podCache) corrupted() []string {
	var names []string
	for _, cached := range c.pods {
		if encode(cached.pod) != cached.pristine {
			names = append(names, cached.pod.Name)
		}
	}
	return names
}

// An orderedIndexer lists by name, so that two runs can be compared.
type orderedIndexer struct{ cache.Indexer }

func (o orderedIndexer) List() []any {
	var objects []any
	for _, key := range slices.Sorted(slices.Values(o.ListKeys())) {
		obj, _, _ := o.GetByKey(key)
		objects = append(objects, obj)
	}
	return objects
}
