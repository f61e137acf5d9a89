// Package webhook holds the operator's admission handlers.
package webhook

import (
	"context"
	"encoding/json"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Mutator labels Deployments, and keeps their service account from changing.
type Mutator struct{ Decoder admission.Decoder }

// Handle answers a stale client with 403 where its retry loop expects 409.
func (m *Mutator) Handle(_ context.Context, req admission.Request) admission.Response {
	deployment := &appsv1.Deployment{}
	if err := m.Decoder.Decode(req, deployment); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if req.Operation == admissionv1.Update {
		old := &appsv1.Deployment{}
		if err := m.Decoder.DecodeRaw(req.OldObject, old); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		if old.Spec.Template.Spec.ServiceAccountName != deployment.Spec.Template.Spec.ServiceAccountName {
			return admission.Denied("the service account cannot change")
		}
	}
	if deployment.Spec.Template.Labels == nil {
		deployment.Spec.Template.Labels = map[string]string{}
	}
	deployment.Spec.Template.Labels["example.com/proxy"] = "true"
	mutated, err := json.Marshal(deployment)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	// Pass the request through the same type, so that the patch leaves alone the fields which that type lacks.
	var sent appsv1.Deployment
	if err := json.Unmarshal(req.Object.Raw, &sent); err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	original, err := json.Marshal(&sent)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(original, mutated)
}
