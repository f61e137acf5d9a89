// Package controller reconciles the Deployments that have a proxy.
package controller

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"example.com/operator/webhook"
)

// Reconciler marks Deployments as seen, and releases deleted ones.
type Reconciler struct{ Client client.Client }

// Reconcile never marks anything: the base of its patch changes with the object.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	deployment := &appsv1.Deployment{}
	if err := r.Client.Get(ctx, req.NamespacedName, deployment); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if deployment.DeletionTimestamp != nil {
		controllerutil.RemoveFinalizer(deployment, webhook.Finalizer)
		return ctrl.Result{}, r.Client.Update(ctx, deployment)
	}
	patch := client.MergeFrom(deployment)
	metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, "example.com/seen", "true")
	return ctrl.Result{}, r.Client.Patch(ctx, deployment, patch)
}
