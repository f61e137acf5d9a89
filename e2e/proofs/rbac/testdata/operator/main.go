// Operator reconciles the Widget in a namespace once. It prints "refused" at the first 403, and otherwise "works".
package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

func main() {
	namespace, config := os.Args[1], ctrl.GetConfigOrDie()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return observer{next} })
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: api.Scheme, Metrics: server.Options{BindAddress: "0"},
		Cache:          cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
		Client:         client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}},
		LeaderElection: true, LeaderElectionID: "operator", LeaderElectionNamespace: namespace, RetryPeriod: new(100 * time.Millisecond),
	})
	utilruntime.Must(err)
	utilruntime.Must(ctrl.NewControllerManagedBy(mgr).For(&api.Widget{}).Complete(&reconciler{mgr.GetClient(), mgr.GetEventRecorderFor("operator")}))
	ctx, cancel := context.WithTimeout(context.Background(), 90*time.Second)
	defer cancel()
	utilruntime.Must(mgr.Start(ctx))
}

type reconciler struct {
	client.Client
	recorder record.EventRecorder
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	widget := load[api.Widget](ctx, r, req.NamespacedName)
	load[corev1.Secret](ctx, r, req.NamespacedName)

	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: req.Name}}
	_, err := ctrl.CreateOrUpdate(ctx, r.Client, settings, func() error { return nil })
	utilruntime.Must(err)
	settings.Data = map[string]string{"ready": "true"}
	utilruntime.Must(r.Update(ctx, settings))

	service := corev1ac.Service("widget", req.Namespace).WithSpec(corev1ac.ServiceSpec().WithClusterIP(corev1.ClusterIPNone))
	utilruntime.Must(r.Apply(ctx, service, client.FieldOwner("operator")))
	utilruntime.Must(r.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(req.Namespace)))

	base := widget.DeepCopy()
	widget.Status.Phase = "Ready"
	utilruntime.Must(r.Status().Patch(ctx, widget, client.MergeFrom(base)))
	for range 2 {
		r.recorder.Event(widget, corev1.EventTypeNormal, "Ready", "the widget is ready")
	}

	// These requests are made in the background.
	for _, request := range []string{"PATCH events", "PUT leases", "WATCH widgets", "WATCH configmaps"} {
		for _, seen := answered.Load(request); !seen; _, seen = answered.Load(request) {
			time.Sleep(10 * time.Millisecond)
		}
	}
	end("works")
	return ctrl.Result{}, nil
}

func load[T any, P interface {
	*T
	client.Object
}](ctx context.Context, c client.Reader, key client.ObjectKey) P {
	obj := P(new(T))
	utilruntime.Must(c.Get(ctx, key, obj))
	return obj
}

var (
	answered sync.Map
	ending   sync.Mutex
)

func end(outcome string) {
	ending.Lock()
	fmt.Println(outcome)
	os.Exit(0)
}

type observer struct{ next http.RoundTripper }

func (o observer) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := o.next.RoundTrip(req)
	if err == nil && resp.StatusCode == http.StatusForbidden {
		end("refused")
	}
	method := req.Method
	if req.URL.Query().Has("watch") {
		method = "WATCH"
	}
	for part := range strings.SplitSeq(req.URL.Path, "/") {
		answered.Store(method+" "+part, true)
	}
	return resp, err
}
