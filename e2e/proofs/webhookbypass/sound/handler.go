// Package sound has a mutating webhook that answers a stale update with 409.
package sound

import (
	"context"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

const ownerKey = "example.com/owner"

// Mutator labels each object, and keeps its owner from changing.
type Mutator struct{ Decoder admission.Decoder }

// Handle lets no update past the check.
func (m *Mutator) Handle(_ context.Context, req admission.Request) admission.Response {
	var obj, old unstructured.Unstructured
	if err := m.Decoder.Decode(req, &obj); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if req.Operation == admissionv1.Update {
		if err := m.Decoder.DecodeRaw(req.OldObject, &old); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		if rv := obj.GetResourceVersion(); rv != "" && rv != "0" && rv != old.GetResourceVersion() {
			return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &metav1.Status{
				Code: http.StatusConflict, Reason: metav1.StatusReasonConflict, Message: "the object has been modified",
			}}}
		}
		if old.GetAnnotations()[ownerKey] != obj.GetAnnotations()[ownerKey] {
			return admission.Denied("the owner is immutable")
		}
	}
	obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{"admitted": "true"}))
	mutated, err := obj.MarshalJSON()
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(req.Object.Raw, mutated)
}
