package patchbase

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

type outcome struct {
	Answers []int
	Image   string
}

func upgradeWidget(s *cluster.Sandbox, code upgrade[*api.Widget]) outcome {
	widget := cluster.CreateWidget(s)
	s.Must(code(s.Context(), s.Client, widget))
	return outcome{Answers: s.Answers(), Image: cluster.Stored(s, widget).Spec.Image}
}

func upgradePod(s *cluster.Sandbox, code upgrade[*corev1.Pod]) outcome {
	pod := cluster.CreatePod(s)
	s.Must(code(s.Context(), s.Client, pod))
	return outcome{Answers: s.Answers(), Image: cluster.Stored(s, pod).Spec.Containers[0].Image}
}
