package main

import (
	"context"
	"encoding/json"
	"flag"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"example.com/fixtures/api"
	"example.com/fixtures/shared"
)

func main() {
	var elect bool
	flag.BoolVar(&elect, "elect", false, "")
	options := ctrl.Options{LeaderElection: elect}
	options.Client.Cache = &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}
	mgr, _ := ctrl.NewManager(ctrl.GetConfigOrDie(), options) // needs create events, create leases.coordination.k8s.io, get leases.coordination.k8s.io, patch events, update leases.coordination.k8s.io
	_ = (&reconciler{Client: counting{mgr.GetClient()}, live: mgr.GetAPIReader(), config: mgr.GetConfig(), recorder: mgr.GetEventRecorder("r")}).setUp(mgr)
}

type counting struct{ client.Client }

func (c counting) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	return c.Client.Update(ctx, obj, opts...) // needs update configmaps, update mice.example.com
}

type reconciler struct {
	client.Client
	live     client.Reader
	config   *rest.Config
	recorder events.EventRecorder
	steps    sync.Map
}

func (r *reconciler) setUp(mgr ctrl.Manager) error {
	b := ctrl.NewControllerManagedBy(mgr).For(&api.Proxy{})                  // needs list proxies.example.com, watch proxies.example.com
	b = b.Owns(&appsv1.Deployment{})                                         // needs list deployments.apps, watch deployments.apps
	nodes := source.Kind[client.Object](mgr.GetCache(), &corev1.Node{}, nil) // needs list nodes, watch nodes
	return b.WatchesRawSource(nodes).Complete(r)
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	r.verbs(ctx, req.NamespacedName)
	r.clusters(ctx)
	r.helpers(ctx)
	r.rewrap(ctx)
	r.untyped(ctx, req.Name)
	return ctrl.Result{}, nil
}

func (r *reconciler) verbs(ctx context.Context, key client.ObjectKey) {
	_ = r.Get(ctx, key, &corev1.ConfigMap{})          // needs list configmaps, watch configmaps
	_ = r.Get(ctx, key, &corev1.Secret{})             // needs get secrets
	_ = r.live.List(ctx, &corev1.NamespaceList{})     // needs list namespaces
	_ = r.DeleteAllOf(ctx, &batchv1.Job{})            // needs deletecollection jobs.batch
	_ = r.Status().Update(ctx, &api.Proxy{})          // needs update proxies/status.example.com
	_ = r.Patch(ctx, &corev1.Service{}, client.Apply) // needs create services, patch services
	_ = r.Update(ctx, &api.Mouse{})
	_ = retry.RetryOnConflict(retry.DefaultRetry, func() error { return r.Update(ctx, &corev1.ConfigMap{}) })
	_, _ = ctrl.CreateOrUpdate(ctx, r.Client, &corev1.Secret{}, nil) // needs create secrets, get secrets, update secrets
	r.recorder.Eventf(nil, nil, "", "", "", "")                      // needs create events.events.k8s.io, patch events.events.k8s.io
	if false {
		_ = r.Delete(ctx, &corev1.Node{})
	}
}

func (r *reconciler) clusters(ctx context.Context) {
	config, _ := clientcmd.RESTConfigFromKubeConfig(nil)
	remote, _ := client.New(config, client.Options{})
	_ = shared.Remove(ctx, remote, &corev1.Secret{})
	_ = shared.Remove(ctx, r.Client, &corev1.Pod{})
	_ = shared.Remove(ctx, fake.NewFakeClient(), &corev1.Service{})

	tenant := rest.CopyConfig(r.config)
	tenant.Impersonate = rest.ImpersonationConfig{UserName: "tenant"}
	limited, _ := client.New(tenant, client.Options{})
	_ = limited.Create(ctx, &corev1.Pod{}) // needs create pods elsewhere
	direct, _ := client.New(rest.CopyConfig(r.config), client.Options{})
	_ = direct.List(ctx, &corev1.PodList{})                            // needs list pods
	_ = ctx.Value("client").(client.Client).Create(ctx, &corev1.Pod{}) // needs create pods anywhere
}

type child struct{ obj client.Object }

func newChild() *child { return &child{} }

func (c *child) of(obj client.Object) *child {
	c.obj = obj
	return c
}

func (c *child) create(ctx context.Context, w client.Writer) {
	_ = w.Create(ctx, c.obj) // needs create jobs.batch
}

func (c *child) remove(ctx context.Context, w client.Writer) {
	_ = w.Delete(ctx, c.obj) // needs delete services
}

func fetch[T any, P interface {
	*T
	client.Object
}](ctx context.Context, c client.Reader) P {
	obj := P(new(T))
	_ = c.Get(ctx, client.ObjectKey{}, obj) // needs get serviceaccounts
	return obj
}

func (r *reconciler) ensure(ctx context.Context, obj client.Object, wanted bool) {
	if !wanted {
		_ = r.Delete(ctx, obj) // needs delete limitranges
		return
	}
	switch obj.(type) {
	case *batchv1.Job, *corev1.Pod:
		_ = r.Delete(ctx, obj) // needs delete jobs.batch
	default:
		_ = r.Patch(ctx, obj.DeepCopyObject().(client.Object), client.Merge) // needs patch statefulsets.apps
	}
}

// A value that is wrapped over and over comes to rest.
type layer struct{ client.Client }

func wrap(c client.Client) client.Client { return &layer{c} }

func (r *reconciler) rewrap(ctx context.Context) {
	c := r.Client
	for range 3 {
		c = wrap(c)
	}
	_ = c.Create(ctx, &corev1.Namespace{}) // needs create namespaces
}

type cleaner interface{ clean(context.Context) }

type claims struct{ client.Client }

func (c claims) clean(ctx context.Context) {
	_ = c.Delete(ctx, &corev1.PersistentVolumeClaim{}) // needs delete persistentvolumeclaims perhaps
}

func (r *reconciler) helpers(ctx context.Context) {
	newChild().of(&batchv1.Job{}).create(ctx, r.Client)
	newChild().of(&corev1.Service{}).remove(ctx, r.Client)
	fetch[corev1.ServiceAccount](ctx, r.live)
	r.ensure(ctx, &corev1.LimitRange{}, false)
	r.ensure(ctx, &batchv1.Job{}, true)
	r.ensure(ctx, &appsv1.StatefulSet{}, true)
	shared.RunAll(ctx, &shared.Expose{Client: r.Client})

	create := r.Create
	for _, row := range []struct{ make func() client.Object }{{func() client.Object { return &corev1.Endpoints{} }}} {
		_ = create(ctx, row.make()) // needs create endpoints
	}

	r.steps.Store("claims", claims{r.Client})
	step, _ := r.steps.Load("claims")
	step.(cleaner).clean(ctx)
}

func blank(group, kind string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(schema.GroupVersionKind{Group: group, Version: "v1", Kind: kind})
	return obj
}

func (r *reconciler) untyped(ctx context.Context, text string) {
	_ = r.Get(ctx, client.ObjectKey{}, blank("mesh.example.com", "Gateway")) // needs get gateways.mesh.example.com
	_ = r.Create(ctx, blank("batch", "CronJob"))                             // needs create cronjobs.batch

	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(api.GroupVersion.WithKind("Proxy" + "List"))
	_ = r.List(ctx, &list) // needs list proxies.example.com
	for _, item := range list.Items {
		_ = r.Delete(ctx, &item) // needs delete proxies.example.com
	}

	_ = r.Create(ctx, &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ResourceQuota"}}) // needs create resourcequotas
	_ = r.Create(ctx, map[string]any{"pod": &corev1.Pod{}}[text].(client.Object))                                      // needs gap
	var decoded unstructured.Unstructured
	_ = json.Unmarshal([]byte(text), &decoded)
	_ = r.Create(ctx, &decoded) // needs gap
}
