package cachemutation

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

type (
	lister = func(context.Context, client.Reader) (int, error)
	filter = func() predicate.Predicate
)

// withCache returns the keys of a ConfigMap in a controller-runtime cache, after use has run.
func withCache(s *cluster.Sandbox, use func(cache.Cache)) []string {
	config := cluster.Create(s, &corev1.ConfigMap{ObjectMeta: s.Meta(configName), Data: map[string]string{"image": "app:1", "password": "secret"}})
	core := s.Clientset.CoreV1().RESTClient().(*rest.RESTClient)
	informers, err := cache.New(&rest.Config{Host: "https://" + core.Get().URL().Host}, cache.Options{
		HTTPClient: core.Client, Scheme: api.Scheme, Mapper: s.Client.RESTMapper(), DefaultNamespaces: map[string]cache.Config{s.Namespace: {}},
	})
	s.Must(err)
	go func() { _ = informers.Start(s.Context()) }() // it ends with the test
	read := func() bool { return informers.Get(s.Context(), client.ObjectKeyFromObject(config), config) == nil }
	s.Await("the cache to hold the ConfigMap", read)
	use(informers)
	config = &corev1.ConfigMap{ObjectMeta: s.Meta(configName)}
	s.Await("the cache to answer again", read)
	return slices.Sorted(maps.Keys(config.Data))
}

func listOnce(s *cluster.Sandbox, code lister) []string {
	return withCache(s, func(informers cache.Cache) {
		_, err := code(s.Context(), informers)
		s.Must(err)
	})
}

func watchOnce(s *cluster.Sandbox, code filter) []string {
	return withCache(s, func(informers cache.Cache) {
		queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
		defer queue.ShutDown()
		s.Must(source.Kind[client.Object](informers, &corev1.ConfigMap{}, &handler.EnqueueRequestForObject{}, code()).Start(s.Context(), queue))
		s.Await("the event to pass the predicate", func() bool { return queue.Len() > 0 })
	})
}
