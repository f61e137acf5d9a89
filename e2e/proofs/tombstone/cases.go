// Package tombstone proves the rule of that name.
package tombstone

import (
	"context"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/tombstone/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/tombstone/sound"
)

type handler = func(forget func(name string)) cache.ResourceEventHandler

// Cases delete a ConfigMap while the informer's watch is broken.
var Cases = []proof.Case{
	proof.Fault[handler, outcome]{
		Name: "unchecked assertion", Reported: "Unchecked", Says: "panics",
		Faulty: faulty.Unchecked, Scenario: missedDeletion, Harm: outcome{Panicked: true}, Cure: outcome{Forgot: "config"},
	},
	proof.Fault[handler, outcome]{
		Name: "checked assertion", Reported: "Checked", Says: "loses a deletion",
		Faulty: faulty.Checked, Scenario: missedDeletion, Harm: outcome{}, Cure: outcome{Forgot: "config"},
	},
	proof.Quiet[handler, outcome]{Name: "key function", Code: sound.ByKey, Scenario: missedDeletion, Want: outcome{Forgot: "config"}},
}

type outcome struct {
	Panicked bool
	Forgot   string
}

func missedDeletion(s *cluster.Sandbox, code handler) (o outcome) {
	config := cluster.Create(s, &corev1.ConfigMap{ObjectMeta: s.Meta("config")})
	link := &link{configs: s.Clientset.CoreV1().ConfigMaps(s.Namespace)}
	source := &cache.ListWatch{ListWithContextFunc: link.list, WatchFuncWithContext: link.watch}
	informer := cache.NewSharedInformer(cache.ToListWatcherWithWatchListSemantics(source, link), config, 0)
	var handled atomic.Bool
	inner := code(func(name string) { o.Forgot = name })
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{DeleteFunc: func(obj any) {
		defer handled.Store(true)
		defer func() { o.Panicked = recover() != nil }() // or else the informer ends the process
		inner.OnDelete(obj)
	}})
	s.Must(err)
	go informer.RunWithContext(s.Context())
	s.Await("the informer to watch", func() bool { return informer.HasSynced() && link.open.Load() != nil })

	link.down.Lock()
	(*link.open.Load()).Stop()
	cluster.Delete(s, config)
	link.down.Unlock()
	s.Await("the informer to notice the deletion", handled.Load)
	return o
}

// A link is an informer's connection to the server.
type link struct {
	configs typedcorev1.ConfigMapInterface
	down    sync.Mutex
	open    atomic.Pointer[watch.Interface]
}

// IsWatchListSemanticsUnSupported has the informer list and then watch, so that its first watch is the one that lasts.
func (*link) IsWatchListSemanticsUnSupported() bool { return true }

func (l *link) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	l.down.Lock()
	defer l.down.Unlock()
	options.ResourceVersion = "" // the server's cache may still have what was deleted
	return l.configs.List(ctx, options)
}

// watch refuses to resume, as the server does after an outage of some minutes. A young server still has all its events.
func (l *link) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	l.down.Lock()
	defer l.down.Unlock()
	if l.open.Load() != nil {
		return nil, apierrors.NewResourceExpired("too old resource version")
	}
	w, err := l.configs.Watch(ctx, options)
	if err == nil {
		l.open.Store(&w)
	}
	return w, err
}
