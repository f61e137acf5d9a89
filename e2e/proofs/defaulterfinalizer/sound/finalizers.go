// Package sound adds finalizers where that is safe.
package sound

import (
	"context"
	"encoding/json"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// +kubebuilder:webhook:path=/mutate-example-com-v1-widget,mutating=true,failurePolicy=fail,sideEffects=None,groups=example.com,resources=widgets,verbs=create,versions=v1,name=mwidget.example.com,admissionReviewVersions=v1

// CreateOnly is registered for create alone.
type CreateOnly struct{}

// Default adds the finalizer whatever the Widget holds.
func (CreateOnly) Default(_ context.Context, widget *api.Widget) error {
	//lint:ignore defaulterfinalizer the warning is true, and the proof shows that nothing worse happens
	controllerutil.AddFinalizer(widget, "example.com/cleanup")
	return nil
}

// QuotaReconciler takes the finalizer over from a defaulter.
type QuotaReconciler struct{ client.Client }

// Reconcile decides on the stored Widget, which every webhook has finished with.
func (r *QuotaReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	var widget api.Widget
	err := r.Get(ctx, req.NamespacedName, &widget)
	if err == nil && widget.DeletionTimestamp.IsZero() && widget.Spec.ManagedBy == "" && controllerutil.AddFinalizer(&widget, "example.com/quota") {
		err = r.Update(ctx, &widget)
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

// PatchFinalizer patches the finalizer in on create only.
func PatchFinalizer(_ context.Context, req admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	if req.Operation != admissionv1.Create {
		return &admissionv1.AdmissionResponse{Allowed: true}, nil
	}
	var meta metav1.PartialObjectMetadata
	if err := json.Unmarshal(req.Object.Raw, &meta); err != nil {
		return nil, err
	}
	//lint:ignore defaulterfinalizer the warning is true, and the proof shows that nothing worse happens
	if !slices.Contains(meta.Finalizers, "example.com/cleanup") {
		meta.Finalizers = append(meta.Finalizers, "example.com/cleanup")
	}
	patch, err := json.Marshal([]map[string]any{{"op": "add", "path": "/metadata/finalizers", "value": meta.Finalizers}})
	return &admissionv1.AdmissionResponse{Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: patch}, err
}

// Ensure adds a finalizer that is missing, as a project's package of helpers would.
func Ensure(obj metav1.Object, finalizer string) {
	if !slices.Contains(obj.GetFinalizers(), finalizer) {
		obj.SetFinalizers(append(obj.GetFinalizers(), finalizer))
	}
}
