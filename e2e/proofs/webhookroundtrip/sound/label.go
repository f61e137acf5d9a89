// Package sound has a webhook that makes its patch from an unstructured object.
package sound

import (
	"context"
	"encoding/json"
	"net/http"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Label keeps every field, as it has no type for them.
func Label(_ context.Context, req admission.Request) admission.Response {
	slice := &unstructured.Unstructured{}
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
