package stalewrite

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

type outcome struct {
	Answers []int
	Image   string
	Phase   corev1.PodPhase
}

func writeTwice(s *cluster.Sandbox, write writer) outcome {
	pod := cluster.CreatePod(s)
	s.Answer(write(s, pod)) // Answers has the result of each write
	stored := cluster.Stored(s, pod)
	return outcome{Answers: s.Answers(), Image: stored.Spec.Containers[0].Image, Phase: stored.Status.Phase}
}

type stamped struct {
	Writes    outcome
	StampKept bool
}

// writeTwiceWithWebhook checks that the second write builds on all of the first one's result, not only on its version.
// The status subresource of a Pod stores metadata, and a webhook for "pods" is not called for it.
func writeTwiceWithWebhook(s *cluster.Sandbox, write writer) stamped {
	s.Install("stamp", cluster.Webhook{Handler: admission.WithDefaulter(api.Scheme, stamper{})}, "pods")
	result := stamped{Writes: writeTwice(s, write)}
	result.StampKept = cluster.Stored(s, &corev1.Pod{ObjectMeta: s.Meta("pod")}).Annotations[stampKey] == "app:2"
	return result
}

const stampKey = "example.com/admitted-image"

// A stamper notes in an annotation which image it has admitted.
type stamper struct{}

func (stamper) Default(_ context.Context, pod *corev1.Pod) error {
	cluster.Annotate(pod, stampKey, pod.Spec.Containers[0].Image)
	return nil
}
