// Package faulty has webhooks that add finalizers.
package faulty

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/defaulterfinalizer/sound"
)

// CleanupFinalizer is added by the defaulters in this file.
const CleanupFinalizer = "example.com/cleanup"

// Unguarded runs on create and update.
type Unguarded struct{}

// Default puts the finalizer back in the very update that removes it.
func (Unguarded) Default(_ context.Context, widget *api.Widget) error {
	if !controllerutil.ContainsFinalizer(widget, CleanupFinalizer) {
		controllerutil.AddFinalizer(widget, CleanupFinalizer)
	}
	return nil
}

// Delegating runs on create and update.
type Delegating struct{}

// Default has a helper in another package put the finalizer back.
func (Delegating) Default(_ context.Context, widget *api.Widget) error {
	sound.Ensure(widget, CleanupFinalizer)
	return nil
}

// Replacing leaves terminating objects alone.
type Replacing struct{}

// Default throws away every other finalizer.
func (Replacing) Default(_ context.Context, widget *api.Widget) error {
	if widget.DeletionTimestamp.IsZero() {
		widget.SetFinalizers([]string{CleanupFinalizer})
	}
	return nil
}

// Appending leaves terminating objects alone.
type Appending struct{}

// Default adds the finalizer once more on every update.
func (Appending) Default(_ context.Context, widget *api.Widget) error {
	if widget.DeletionTimestamp != nil {
		return nil
	}
	widget.Finalizers = append(widget.Finalizers, CleanupFinalizer)
	return nil
}

// Careless runs on create and update.
type Careless struct{}

// Default both replaces the list and does so during deletion.
func (Careless) Default(_ context.Context, obj runtime.Object) error {
	widget, ok := obj.(*api.Widget)
	if !ok {
		return fmt.Errorf("want a Widget, got %T", obj)
	}
	widget.Finalizers = []string{CleanupFinalizer}
	return nil
}

// +kubebuilder:webhook:path=/mutate-v1-pod,mutating=true,failurePolicy=fail,sideEffects=None,groups="",resources=pods,verbs=create;update,versions=v1,name=mpod.example.com,admissionReviewVersions=v1

// PodMutator runs on create and update.
type PodMutator struct{ Decoder admission.Decoder }

// Handle adds the finalizer to a Pod, terminating or not.
func (m *PodMutator) Handle(_ context.Context, req admission.Request) admission.Response {
	pod := &corev1.Pod{}
	if err := m.Decoder.Decode(req, pod); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	original, err := json.Marshal(pod)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	protect(pod)
	mutated, err := json.Marshal(pod)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(original, mutated)
}

func protect(obj client.Object) {
	controllerutil.AddFinalizer(obj, CleanupFinalizer)
}

// +kubebuilder:webhook:path=/patch-finalizer,mutating=true,failurePolicy=fail,sideEffects=None,groups=example.com,resources=widgets,verbs=create;update,versions=v1,name=patchfinalizer.example.com,admissionReviewVersions=v1

// PatchFinalizer answers with a JSON patch of its own making.
func PatchFinalizer(_ context.Context, req admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	var widget api.Widget
	if err := json.Unmarshal(req.Object.Raw, &widget); err != nil {
		return nil, err
	}
	response := &admissionv1.AdmissionResponse{Allowed: true}
	if len(widget.Finalizers) == 0 {
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		response.Patch = []byte(`[{"op": "add", "path": "/metadata/finalizers", "value": ["example.com/cleanup"]}]`)
	}
	return response, nil
}
