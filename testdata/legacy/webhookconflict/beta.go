package webhookconflict

import (
	"context"
	"encoding/json"
	"net/http"

	"k8s.io/api/admission/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

type pinner struct{ decoder *admission.Decoder }

func (p *pinner) Handle(_ context.Context, req admission.Request) admission.Response {
	pod, old := &corev1.Pod{}, &corev1.Pod{}
	if err := p.decoder.Decode(req, pod); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if err := p.decoder.DecodeRaw(req.OldObject, old); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if pod.Spec.NodeSelector["zone"] != old.Spec.NodeSelector["zone"] {
		return admission.Denied("the zone cannot change") // error webhookconflict "comparing it with the old object"
	}
	return admission.Patched("")
}

func review(ar v1beta1.AdmissionReview) *v1beta1.AdmissionResponse {
	var pod, old corev1.Pod
	if err := json.Unmarshal(ar.Request.Object.Raw, &pod); err != nil {
		return &v1beta1.AdmissionResponse{}
	}
	if len(pod.Spec.Containers) == 0 {
		return &v1beta1.AdmissionResponse{}
	}
	if json.Unmarshal(ar.Request.OldObject.Raw, &old) == nil && old.Spec.NodeName != pod.Spec.NodeName {
		return &v1beta1.AdmissionResponse{} // error webhookconflict "comparing it with the old object"
	}
	return &v1beta1.AdmissionResponse{Allowed: true, Patch: []byte("[]")}
}

func validate(ar v1beta1.AdmissionReview) *v1beta1.AdmissionResponse {
	return &v1beta1.AdmissionResponse{Allowed: string(ar.Request.Object.Raw) == string(ar.Request.OldObject.Raw)}
}
