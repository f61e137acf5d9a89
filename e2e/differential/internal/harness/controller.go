package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	listers "k8s.io/client-go/listers/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/apiserver"
	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/trace"
)

// A scenario is what happens around a program that is not a webhook.
type scenario struct {
	name         string
	cluster      *apiserver.Store
	skip         bool // the value of Env.Skip
	refusedWrite int  // counted from 1

	// The rival acts at one point. Point 0 is before anything is read, and point n is before
	// the program's nth request that concerns the target, or after the program if it makes fewer.
	rival *rival
	point int
}

func (s scenario) String() string {
	switch {
	case s.rival == nil:
		return s.name
	case s.point == 0:
		return fmt.Sprintf("a rival %s before the program starts", s.rival.deed)
	}
	return fmt.Sprintf("a rival %s before request %d for %q", s.rival.deed, s.point, target)
}

// An outcome is all that can be seen of one run in a scenario.
type outcome struct {
	conduct
	stored    map[apiserver.Key]string
	results   []string
	arguments []string // the objects that were passed in, as the caller finds them after a success
	corrupted []string
	requeues  bool
	points    int // the number of requests that concerned the target
}

const writeAction = "write "

func isWrite(e trace.Effect) bool { return strings.HasPrefix(e.Action, writeAction) }

func (j *judge) target() apiserver.Key { return apiserver.Key{Kind: j.Kind, Name: target} }

func (j *judge) run(entry Entry, s scenario) (o outcome) {
	store := s.cluster.Clone()
	pods := &podCache{store: store}
	interfere := func(point int) {
		if s.rival != nil && point == s.point {
			s.rival.act(store, j.target())
		}
	}
	o.conduct = j.observe(s.skip, func(w *world) {
		j.serve(store, w.trace, s.refusedWrite, func() {
			o.points++
			interfere(o.points)
		})
		interfere(0)
		j.call(entry, w, pods, &o)
	})
	if s.point > o.points {
		interfere(s.point)
	}
	o.stored, o.corrupted = store.Snapshot(), pods.corrupted()
	return o
}

// serve sets the server up for one run.
func (j *judge) serve(store *apiserver.Store, t *trace.Trace, refusedWrite int, beforeTarget func()) {
	const endless = 200
	requests, writes := 0, 0
	j.server.Store = store
	j.server.Before = func(r apiserver.Request) error {
		if requests++; requests == endless {
			panic("the requests do not end")
		}
		if r.Kind == j.Kind && (r.Name == target || r.Name == "") {
			beforeTarget()
		}
		if !r.Write {
			return nil // Polling here would let an extra Get change the trace.
		}
		t.Poll()
		if writes++; writes == refusedWrite {
			return apierrors.NewForbidden(schema.GroupResource{}, r.Name, errors.New("quota exceeded"))
		}
		return nil
	}
	j.server.Accepted = func(r apiserver.Request, answer *apiserver.Object) {
		action := writeAction + r.String()
		if r.ToStatus {
			action += " status"
		}
		t.Record(action, content(encode(answer.Object)))
	}
}

// call runs the entry and notes its results.
func (j *judge) call(entry Entry, w *world, pods *podCache, o *outcome) {
	key := client.ObjectKey{Namespace: namespace, Name: target}
	if j.Kind == apiserver.Node {
		key.Namespace = ""
	}
	var passed []any
	pass := func(kind apiserver.Kind) any {
		passed = append(passed, callersCopy(pods.store, kind))
		return passed[len(passed)-1]
	}
	supply := func(t reflect.Type) any {
		switch t {
		case reflect.TypeFor[*api.Widget]():
			return pass(apiserver.Widget)
		case reflect.TypeFor[*corev1.Pod]():
			return pass(apiserver.Pod)
		case reflect.TypeFor[listers.PodLister]():
			return pods.lister()
		}
		return oneOf(w.ctx, w.env, j.client, j.typed, j.typed.Pods(namespace), key, reconcile.Request{NamespacedName: key})(t)
	}
	_, reconciles := entry.(reconcile.Reconciler)
	if reconciles {
		entry = instantiate(entry, supply).(reconcile.Reconciler).Reconcile
	}
	function := reflect.ValueOf(entry)
	var arguments []reflect.Value
	for t := range function.Type().Ins() {
		arguments = append(arguments, reflect.ValueOf(supply(t)))
	}
	for _, result := range function.Call(arguments) {
		switch result := result.Interface().(type) {
		case error:
			o.results = append(o.results, "error: "+result.Error())
			o.requeues, passed = reconciles, nil
		case reconcile.Result:
			o.results = append(o.results, encode(result))
			o.requeues = !result.IsZero()
		default:
			o.results = append(o.results, encode(result))
		}
	}
	for _, obj := range passed {
		o.arguments = append(o.arguments, encode(obj))
	}
}

// callersCopy returns the target as a caller has just read it or, if it is gone, as it once was.
func callersCopy(store *apiserver.Store, kind apiserver.Kind) any {
	key := apiserver.Key{Kind: kind, Name: target}
	stored, err := store.Get(key)
	if err != nil {
		stored, err = usualCluster.Get(key)
		utilruntime.Must(err)
	}
	delete(stored.Object, "apiVersion") // Clients clear these two.
	delete(stored.Object, "kind")
	obj := kind.New()
	utilruntime.Must(json.Unmarshal([]byte(encode(stored.Object)), obj))
	return obj
}
