package cluster

import (
	"context"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// A Manager runs one controller of Widgets in a real manager, and counts how often that reads each one.
type Manager struct {
	s      *Sandbox
	mu     sync.Mutex
	passes map[string]int
}

// Manage starts a manager for the sandbox's namespace, with the controller that setUp adds. It stops with the test.
func Manage(s *Sandbox, setUp func(ctrl.Manager, client.Client) error) *Manager {
	s.Helper()
	mgr, err := ctrl.NewManager(s.access.config(), ctrl.Options{
		Scheme: api.Scheme, Logger: logr.Discard().WithName("proof"), Metrics: metrics.Options{BindAddress: "0"},
		Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{s.Namespace: {}}},
		// A cache that lags would give a retry the Widget that is gone, in some runs and not in others.
		Client:     client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&api.Widget{}}}},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	s.Must(err)
	m := &Manager{s: s, passes: map[string]int{}}
	s.Must(setUp(mgr, countingClient{mgr.GetClient(), m}))
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(s.Context()) }()
	s.Cleanup(func() { s.Must(<-stopped) })
	return m
}

// ManageReconciler is [Manage] with a plain watch of Widgets. Errors are retried with no delay, so that a retry shows at once.
func ManageReconciler(s *Sandbox, reconciler Controller) *Manager {
	s.Helper()
	return Manage(s, func(mgr ctrl.Manager, c client.Client) error {
		options := controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](0, 0)}
		return ctrl.NewControllerManagedBy(mgr).For(&api.Widget{}).WithOptions(options).Complete(reconciler(c))
	})
}

const probePrefix = "probe-"

// Rests reports whether the controller stops working on a Widget before it has made so many more passes. It needs no clock:
// new Widgets come through the same watch and the same queue, so a controller that has seen several in a row has nothing else to do.
func (m *Manager) Rests(w *api.Widget, within int) bool {
	m.s.Helper()
	const inARow = 5
	first := m.passesOver(w.Name)
	for quiet, last := 0, first; quiet < inARow; quiet++ {
		probe := Create(m.s, &api.Widget{ObjectMeta: metav1.ObjectMeta{Namespace: m.s.Namespace, GenerateName: probePrefix}})
		m.s.Await("the controller to see a new Widget", func() bool { return m.passesOver(probe.Name) > 0 })
		if now := m.passesOver(w.Name); now-first >= within {
			return false
		} else if now != last {
			quiet, last = -1, now
		}
	}
	return true
}

func (m *Manager) passesOver(name string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.passes[name]
}

// A countingClient counts the reads of Widgets, and hides the probes so that they cause no work.
type countingClient struct {
	client.Client
	m *Manager
}

func (c countingClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if _, isWidget := obj.(*api.Widget); isWidget {
		c.m.mu.Lock()
		c.m.passes[key.Name]++
		c.m.mu.Unlock()
	}
	if strings.HasPrefix(key.Name, probePrefix) {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	return c.Client.Get(ctx, key, obj, opts...)
}
