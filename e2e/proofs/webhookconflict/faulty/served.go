package faulty

import (
	"encoding/json"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Serve writes its own answers, and denies with 403.
func Serve(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	var widget, old api.Widget
	if json.NewDecoder(r.Body).Decode(&review) != nil || json.Unmarshal(review.Request.Object.Raw, &widget) != nil {
		http.Error(w, "malformed", http.StatusBadRequest)
		return
	}
	if review.Request.Operation == admissionv1.Update {
		if err := json.Unmarshal(review.Request.OldObject.Raw, &old); err != nil {
			http.Error(w, "malformed", http.StatusBadRequest)
			return
		}
		if old.Spec.Node != "" && widget.Spec.Node != old.Spec.Node {
			reply(w, &review, &admissionv1.AdmissionResponse{Result: &metav1.Status{Code: http.StatusForbidden}})
			return
		}
	}
	reply(w, &review, &admissionv1.AdmissionResponse{
		Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: []byte(`[{"op": "add", "path": "/spec/replicas", "value": 1}]`),
	})
}

func reply(w http.ResponseWriter, review *admissionv1.AdmissionReview, response *admissionv1.AdmissionResponse) {
	response.UID = review.Request.UID
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}) // the server reports a broken answer
}
