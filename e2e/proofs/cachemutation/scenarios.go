package cachemutation

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/cachemutation/faulty"
)

const configName = "config"

// A fixture is a controller whose informer has seen one ConfigMap.
type fixture struct {
	*cluster.Sandbox
	controller *faulty.Controller
	informer   cache.SharedIndexInformer
	config     *corev1.ConfigMap
}

func newFixture(s *cluster.Sandbox) *fixture {
	config := cluster.Create(s, &corev1.ConfigMap{ObjectMeta: s.Meta(configName), Data: map[string]string{"image": "app:1", "password": "secret"}})
	informer := coreinformers.NewConfigMapInformer(s.Clientset, s.Namespace, 0, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	go informer.RunWithContext(s.Context())
	s.Await("the informer to hold the ConfigMap", func() bool { return len(informer.GetStore().ListKeys()) == 1 })
	controller := &faulty.Controller{Clientset: s.Clientset, Lister: corelisters.NewConfigMapLister(informer.GetIndexer()), Store: informer.GetStore()}
	return &fixture{Sandbox: s, controller: controller, informer: informer, config: config}
}

// cached returns what any other reader of the informer gets.
func (f *fixture) cached() *corev1.ConfigMap {
	config, err := f.controller.Lister.ConfigMaps(f.Namespace).Get(configName)
	f.Must(err)
	return config
}

type retried struct {
	Answers []int // to the writes of two attempts
	Image   string
}

// firstWriteFails has a webhook refuse one write. Unlike a conflict, that sends no event that would mend the cache.
func firstWriteFails(s *cluster.Sandbox, upgrade action) retried {
	f := newFixture(s)
	var recovered atomic.Bool
	outage := admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		if recovered.Load() {
			return admission.Allowed("")
		}
		return admission.Errored(http.StatusServiceUnavailable, errors.New("try again"))
	})
	s.Install("outage", cluster.Webhook{Handler: &admission.Webhook{Handler: outage}, Validating: true}, "configmaps")

	s.Answer(upgrade(f)) // Answers has the refusal
	recovered.Store(true)
	s.Must(upgrade(f))
	return retried{Answers: s.Answers(), Image: cluster.Stored(s, f.config).Data["image"]}
}

// published has the ConfigMap's keys in each place, after code that writes nothing to the server.
type published struct{ Published, Cached, Stored []string }

func publish(s *cluster.Sandbox, code action) published {
	keys := func(data map[string]string) []string { return slices.Sorted(maps.Keys(data)) }
	f := newFixture(s)
	var sent atomic.Pointer[[]string]
	f.controller.Publish = func(data map[string]string) { sent.Store(new(keys(data))) }
	s.Must(code(f))
	s.Await("the controller to publish", func() bool { return sent.Load() != nil })
	return published{Published: *sent.Load(), Cached: keys(f.cached().Data), Stored: keys(cluster.Stored(s, f.config).Data)}
}

type names struct{ Returned, Cached string }

func useAsTemplate(s *cluster.Sandbox, template func(*faulty.Controller, string, string) (*corev1.ConfigMap, error)) names {
	f := newFixture(s)
	config, err := template(f.controller, s.Namespace, configName)
	s.Must(err)
	return names{Returned: config.Name, Cached: f.cached().Name}
}
