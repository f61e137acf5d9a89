package faulty

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Adopter makes each Widget an owner of the ConfigMap of the same name.
type Adopter struct{ client.Client }

// Reconcile sends the whole list of owners.
func (r *Adopter) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	widget, config := &api.Widget{}, &corev1.ConfigMap{}
	if err := r.Get(ctx, req.NamespacedName, widget); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.Get(ctx, req.NamespacedName, config); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	patch := client.MergeFrom(config.DeepCopy())
	if err := controllerutil.SetOwnerReference(widget, config, r.Scheme()); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, r.Patch(ctx, config, patch)
}

// Tainter keeps new Pods off Nodes.
type Tainter struct{ client.Client }

// Reconcile sends the whole list of taints, which has no merge key even in a strategic patch.
func (r *Tainter) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	node := &corev1.Node{}
	if err := r.Get(ctx, req.NamespacedName, node); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	patch := client.StrategicMergeFrom(node.DeepCopy())
	node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: Name, Effect: corev1.TaintEffectNoSchedule})
	return reconcile.Result{}, r.Patch(ctx, node, patch)
}

// NodeChecker reports on Nodes.
type NodeChecker struct{ client.Client }

// Reconcile sends the whole list of conditions.
func (r *NodeChecker) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	var node corev1.Node
	if err := r.Get(ctx, req.NamespacedName, &node); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	base := node.DeepCopy()
	node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: Name, Status: corev1.ConditionTrue})
	err := r.Status().Patch(ctx, &node, client.MergeFrom(base))
	return reconcile.Result{}, err
}

// OpenGate sets a Pod's readiness gate. It retries a conflict that can never come.
func OpenGate(ctx context.Context, c client.Client, key client.ObjectKey) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		pod := &corev1.Pod{}
		if err := c.Get(ctx, key, pod); err != nil {
			return err
		}
		patch := client.MergeFrom(pod.DeepCopy())
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: Name, Status: corev1.ConditionTrue})
		return c.Status().Patch(ctx, pod, patch)
	})
}
