package lostwrite

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

type stored struct {
	Image, Phase string
	Labelled     bool
}

func writeWidget(s *cluster.Sandbox, write writer[*api.Widget]) stored {
	widget := cluster.CreateWidget(s)
	s.Must(write(s.Context(), s.Client, widget))
	widget = cluster.Stored(s, widget)
	return stored{Image: widget.Spec.Image, Phase: widget.Status.Phase, Labelled: widget.Labels["ready"] == "true"}
}

func writePod(s *cluster.Sandbox, write writer[*corev1.Pod]) stored {
	pod := cluster.CreatePod(s)
	s.Must(write(s.Context(), s.Client, pod))
	pod = cluster.Stored(s, pod)
	return stored{Image: pod.Spec.Containers[0].Image, Phase: string(pod.Status.Phase), Labelled: pod.Labels["ready"] == "true"}
}
