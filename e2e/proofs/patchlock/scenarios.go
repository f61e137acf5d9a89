package patchlock

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/patchlock/faulty"
)

const (
	ours   = faulty.Name
	theirs = "example.com/theirs"
	slow   = "example.com/slow"
)

// A writer patches one list of the object.
type writer = func(*cluster.Sandbox, client.Object)

type outcome struct {
	Answers []int    // to the patches
	Entries []string // of the stored list, sorted
}

// race returns the stored object after write, whose first patch comes right after compete.
func race[T client.Object](s *cluster.Sandbox, write writer, obj T, compete func()) T {
	s.BeforeNextWrite(compete)
	write(s, obj)
	return cluster.Stored(s, obj)
}

func outcomeOf[Entry any](s *cluster.Sandbox, list []Entry, name func(Entry) string) outcome {
	result := outcome{Answers: s.Answers()}
	for _, entry := range list {
		result.Entries = append(result.Entries, name(entry))
	}
	slices.Sort(result.Entries)
	return result
}

func finalizersOf(kind client.Object, initial ...string) func(*cluster.Sandbox, writer) outcome {
	return func(s *cluster.Sandbox, write writer) outcome {
		obj := kind.DeepCopyObject().(client.Object)
		obj.SetNamespace(s.Namespace)
		obj.SetName("shared")
		obj.SetFinalizers(slices.Clone(initial))
		stored := race(s, write, cluster.Create(s, obj), func() {
			cluster.Change(s, obj, func(o client.Object) { controllerutil.AddFinalizer(o, theirs) })
		})
		return outcomeOf(s, stored.GetFinalizers(), func(finalizer string) string { return finalizer })
	}
}

// terminating has another controller remove its finalizer, while a third keeps the object there.
func terminating(s *cluster.Sandbox, write writer) outcome {
	widget := &api.Widget{ObjectMeta: s.Meta("shared")}
	widget.Finalizers = []string{ours, theirs, slow}
	cluster.Delete(s, cluster.Create(s, widget))
	stored := race(s, write, widget, func() {
		cluster.Change(s, widget, func(w *api.Widget) { controllerutil.RemoveFinalizer(w, theirs) })
	})
	return outcomeOf(s, stored.Finalizers, func(finalizer string) string { return finalizer })
}

func owners(s *cluster.Sandbox, write writer) outcome {
	cluster.Create(s, &api.Widget{ObjectMeta: s.Meta("ours")})
	otherOwner := cluster.Create(s, &api.Widget{ObjectMeta: s.Meta("theirs")})
	config := cluster.Create(s, &corev1.ConfigMap{ObjectMeta: s.Meta("ours")})
	stored := race(s, write, config, func() {
		cluster.Change(s, config, func(c *corev1.ConfigMap) { s.Must(controllerutil.SetOwnerReference(otherOwner, c, api.Scheme)) })
	})
	return outcomeOf(s, stored.OwnerReferences, func(owner metav1.OwnerReference) string { return owner.Name })
}

func taints(s *cluster.Sandbox, write writer) outcome {
	node := createNode(s)
	stored := race(s, write, node, func() {
		cluster.Change(s, node, func(n *corev1.Node) {
			n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: theirs, Effect: corev1.TaintEffectNoSchedule})
		})
	})
	return outcomeOf(s, stored.Spec.Taints, func(taint corev1.Taint) string { return taint.Key })
}

func nodeConditions(s *cluster.Sandbox, write writer) outcome {
	node := createNode(s)
	stored := race(s, write, node, func() {
		cluster.ChangeStatus(s, node, func(n *corev1.Node) {
			n.Status.Conditions = append(n.Status.Conditions, corev1.NodeCondition{Type: theirs, Status: corev1.ConditionTrue})
		})
	})
	return outcomeOf(s, stored.Status.Conditions, func(c corev1.NodeCondition) string { return string(c.Type) })
}

func podConditions(s *cluster.Sandbox, write writer) outcome {
	pod := cluster.CreatePod(s)
	stored := race(s, write, pod, func() {
		cluster.ChangeStatus(s, pod, func(p *corev1.Pod) {
			p.Status.Conditions = append(p.Status.Conditions, corev1.PodCondition{Type: theirs, Status: corev1.ConditionTrue})
		})
	})
	return outcomeOf(s, stored.Status.Conditions, func(c corev1.PodCondition) string { return string(c.Type) })
}

// createNode names the Node after the sandbox, and removes the taint that the server gives new Nodes.
func createNode(s *cluster.Sandbox) *corev1.Node {
	node := cluster.Create(s, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}})
	cluster.Change(s, node, func(n *corev1.Node) { n.Spec.Taints = nil })
	return node
}
