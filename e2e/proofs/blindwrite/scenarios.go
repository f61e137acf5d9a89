package blindwrite

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

type outcome struct {
	Answers []int
	Image   string // the code's change
	Node    string // the other writer's
}

func raceOnWidget(s *cluster.Sandbox, code upgrade) outcome {
	widget := cluster.Create(s, &api.Widget{ObjectMeta: s.Meta("web"), Spec: api.WidgetSpec{Image: "app:1", Node: "node-1"}})
	s.BeforeNextWrite(func() { cluster.Change(s, widget, func(w *api.Widget) { w.Spec.Node = "theirs" }) })
	s.Answer(code(s.Context(), s.Client, client.ObjectKeyFromObject(widget))) // Answers has the result of each write
	stored := cluster.Stored(s, widget)
	return outcome{Answers: s.Answers(), Image: stored.Spec.Image, Node: stored.Spec.Node}
}

func raceOnConfig(s *cluster.Sandbox, code upgrade) outcome {
	config := cluster.Create(s, &corev1.ConfigMap{ObjectMeta: s.Meta("web")})
	s.BeforeNextWrite(func() {
		cluster.Change(s, config, func(c *corev1.ConfigMap) { c.Labels = map[string]string{"node": "theirs"} })
	})
	s.Must(code(s.Context(), s.Client, client.ObjectKeyFromObject(config)))
	stored := cluster.Stored(s, config)
	return outcome{Answers: s.Answers(), Image: stored.Data["image"], Node: stored.Labels["node"]}
}

// ensureTwice needs no other writer.
func ensureTwice(s *cluster.Sandbox, code ensure) []int {
	for range 2 {
		s.Answer(code(s.Context(), s.Client, &policyv1.PodDisruptionBudget{ObjectMeta: s.Meta("web")}))
	}
	return s.Answers()
}
