package brokenretry

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

type outcome struct {
	Answers   []int
	Failed    bool
	Image     string
	TouchKept bool
}

func oneConflict(s *cluster.Sandbox, code upgrade) outcome {
	widget := cluster.CreateWidget(s)
	s.BeforeNextWrite(func() { cluster.Touch(s, widget) })
	err := code(s.Context(), s.Client, widget)
	stored := cluster.Stored(s, widget)
	return outcome{Answers: s.Answers(), Failed: err != nil, Image: stored.Spec.Image, TouchKept: cluster.Touched(stored)}
}

func oneConflictOnPod(s *cluster.Sandbox, code typedUpgrade) outcome {
	pod := cluster.CreatePod(s)
	s.BeforeNextWrite(func() { cluster.Touch(s, pod) })
	err := code(s.Context(), s.Clientset, pod.Namespace, pod.Name)
	stored := cluster.Stored(s, pod)
	return outcome{Answers: s.Answers(), Failed: err != nil, Image: stored.Spec.Containers[0].Image, TouchKept: cluster.Touched(stored)}
}

type claim struct {
	Answers []int
	Failed  bool
	Node    string
}

func claimedMeanwhile(s *cluster.Sandbox, code claimer) claim {
	widget := cluster.CreateWidget(s)
	s.BeforeNextWrite(func() { cluster.Change(s, widget, func(w *api.Widget) { w.Spec.Node = "theirs" }) })
	err := code(s.Context(), s.Client, client.ObjectKeyFromObject(widget), "ours")
	return claim{Answers: s.Answers(), Failed: err != nil, Node: cluster.Stored(s, widget).Spec.Node}
}
