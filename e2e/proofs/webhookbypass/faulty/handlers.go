// Package faulty has webhooks that keep the owner annotation of any kind from
// changing, but trust the server to refuse a request whose version differs.
package faulty

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

const ownerKey = "example.com/owner"

// Mutator also labels each object.
type Mutator struct{ Decoder admission.Decoder }

// Handle allows whatever has another version string.
func (m *Mutator) Handle(_ context.Context, req admission.Request) admission.Response {
	obj := &unstructured.Unstructured{}
	if err := m.Decoder.Decode(req, obj); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if req.Operation == admissionv1.Update {
		old := &unstructured.Unstructured{}
		if err := m.Decoder.DecodeRaw(req.OldObject, old); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		if old.GetResourceVersion() != obj.GetResourceVersion() {
			return admission.Allowed("the API server will report the conflict")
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

// Mutate takes care to check unconditional updates, but knows only two spellings of them.
func Mutate(_ context.Context, req admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	var obj, old metav1.PartialObjectMetadata
	if err := json.Unmarshal(req.Object.Raw, &obj); err != nil {
		return nil, err
	}
	if req.Operation == admissionv1.Update {
		if err := json.Unmarshal(req.OldObject.Raw, &old); err != nil {
			return nil, err
		}
		if obj.ResourceVersion != "" && obj.ResourceVersion != "0" && obj.ResourceVersion != old.ResourceVersion {
			return &admissionv1.AdmissionResponse{Allowed: true}, nil
		}
		if obj.Annotations[ownerKey] != old.Annotations[ownerKey] {
			return nil, errors.New("the owner is immutable")
		}
	}
	return labelPatch(&obj), nil
}

// MutateReview has its guard after a first check, which therefore denies stale clients.
func MutateReview(review *admissionv1.AdmissionReview) *admissionv1.AdmissionResponse {
	obj := &metav1.PartialObjectMetadata{}
	if err := json.Unmarshal(review.Request.Object.Raw, obj); err != nil {
		return deny(err.Error())
	}
	if review.Request.Operation != admissionv1.Update {
		return labelPatch(obj)
	}
	old := &metav1.PartialObjectMetadata{}
	if err := json.Unmarshal(review.Request.OldObject.Raw, old); err != nil {
		return deny(err.Error())
	}
	if len(obj.Annotations) < len(old.Annotations) {
		return deny("annotations cannot be removed")
	}
	if obj.ResourceVersion != old.ResourceVersion {
		return &admissionv1.AdmissionResponse{Allowed: true}
	}
	if obj.Annotations[ownerKey] != old.Annotations[ownerKey] {
		return deny("the owner is immutable")
	}
	return labelPatch(obj)
}

func deny(message string) *admissionv1.AdmissionResponse {
	return &admissionv1.AdmissionResponse{Result: &metav1.Status{Code: http.StatusForbidden, Message: message}}
}

func labelPatch(obj *metav1.PartialObjectMetadata) *admissionv1.AdmissionResponse {
	if len(obj.Labels) > 0 {
		return &admissionv1.AdmissionResponse{Allowed: true}
	}
	return &admissionv1.AdmissionResponse{
		Allowed:   true,
		PatchType: new(admissionv1.PatchTypeJSONPatch),
		Patch:     []byte(`[{"op": "add", "path": "/metadata/labels", "value": {"admitted": "true"}}]`),
	}
}
