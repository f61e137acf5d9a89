// Package faulty has a webhook whose Go type is older than the server's.
package faulty

import (
	"context"
	"encoding/json"
	"net/http"

	discoveryv1beta1 "k8s.io/api/discovery/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Label uses the type of an earlier release, whose endpoints have no zone.
func Label(_ context.Context, req admission.Request) admission.Response {
	slice := &discoveryv1beta1.EndpointSlice{}
	if err := json.Unmarshal(req.Object.Raw, slice); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	slice.SetLabels(map[string]string{"seen": "true"})
	mutated, err := json.Marshal(slice)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(req.Object.Raw, mutated)
}
