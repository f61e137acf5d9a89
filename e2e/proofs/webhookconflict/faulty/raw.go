package faulty

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Mutate uses no framework. The error that it returns becomes a denial with 400.
func Mutate(_ context.Context, req admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	var widget api.Widget
	if err := json.Unmarshal(req.Object.Raw, &widget); err != nil {
		return nil, fmt.Errorf("decoding the object: %w", err)
	}
	if req.Operation == admissionv1.Update {
		var old api.Widget
		if err := json.Unmarshal(req.OldObject.Raw, &old); err != nil {
			return nil, fmt.Errorf("decoding the old object: %w", err)
		}
		if old.Spec.Node != "" && old.Spec.Node != widget.Spec.Node {
			return nil, errors.New("spec.node is immutable")
		}
	}
	return patchReplicas(&widget), nil
}

// MutateReview decodes the old object only after a first check, and denies with 500.
func MutateReview(review *admissionv1.AdmissionReview) *admissionv1.AdmissionResponse {
	req := review.Request
	if req.SubResource != "" {
		return &admissionv1.AdmissionResponse{Allowed: true}
	}
	widget := new(api.Widget)
	if err := json.Unmarshal(req.Object.Raw, widget); err != nil {
		return refuse(err)
	}
	if widget.Spec.Image == "" {
		return refuse(errors.New("spec.image is required"))
	}
	if req.Operation == admissionv1.Update {
		old := new(api.Widget)
		if err := json.Unmarshal(req.OldObject.Raw, old); err != nil {
			return refuse(err)
		}
		if err := checkNode(old, widget); err != nil {
			return refuse(err)
		}
	}
	return patchReplicas(widget)
}

func refuse(err error) *admissionv1.AdmissionResponse {
	return &admissionv1.AdmissionResponse{Result: &metav1.Status{Code: http.StatusInternalServerError, Message: err.Error()}}
}

func patchReplicas(widget *api.Widget) *admissionv1.AdmissionResponse {
	response := &admissionv1.AdmissionResponse{Allowed: true}
	if widget.Spec.Replicas == 0 {
		patchType := admissionv1.PatchTypeJSONPatch
		response.PatchType = &patchType
		response.Patch = []byte(`[{"op": "add", "path": "/spec/replicas", "value": 1}]`)
	}
	return response
}
