package mutatefn

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

// A history is the state of the child after each of the two calls.
type history[State any] struct{ Created, Changed State }

// follow lets somebody else label the child between the calls.
func follow[Child client.Object, State any](s *cluster.Sandbox, code ensure, child Child, state func(Child) State) history[State] {
	widget := cluster.Create(s, &api.Widget{ObjectMeta: s.Meta(child.GetName()), Spec: api.WidgetSpec{Image: "app:1", Node: "node-1"}})
	s.Must(code(s.Context(), s.Client, widget))
	created := state(cluster.Stored(s, child))

	cluster.Change(s, child, func(c Child) { c.SetLabels(labels.Merge(c.GetLabels(), labels.Set{"team": "blue"})) })
	cluster.Change(s, widget, func(w *api.Widget) { w.Spec = api.WidgetSpec{Image: "app:2", Node: "node-2"} })
	s.Must(code(s.Context(), s.Client, cluster.Stored(s, widget)))
	return history[State]{Created: created, Changed: state(cluster.Stored(s, child))}
}

type config struct {
	Image, Node string
	Owned       bool
	Team        string // somebody else's label
}

func followConfig(s *cluster.Sandbox, code ensure) history[config] {
	return follow(s, code, &corev1.ConfigMap{ObjectMeta: s.Meta("web")}, func(c *corev1.ConfigMap) config {
		return config{Image: c.Data["image"], Node: c.Labels["node"], Owned: metav1.GetControllerOf(c) != nil, Team: c.Labels["team"]}
	})
}

func followSelector(s *cluster.Sandbox, code ensure) history[string] {
	return follow(s, code, &corev1.Service{ObjectMeta: s.Meta("web")}, func(service *corev1.Service) string {
		return service.Spec.Selector["node"]
	})
}

func followSuspension(s *cluster.Sandbox, code ensure) history[bool] {
	return follow(s, code, &batchv1.Job{ObjectMeta: s.Meta("web")}, func(job *batchv1.Job) bool { return *job.Spec.Suspend })
}
