package cluster

import (
	"context"
	"encoding/json"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ServeReview serves an admission function that uses no framework.
func ServeReview(admit func(*admissionv1.AdmissionReview) *admissionv1.AdmissionResponse) http.Handler {
	return serve(func(_ context.Context, review *admissionv1.AdmissionReview) *admissionv1.AdmissionResponse {
		return admit(review)
	})
}

// ServeRaw serves an admission function that can fail. Like the wrappers of real
// projects, it keeps only the text of an error, which the server turns into 400.
func ServeRaw(admit func(context.Context, admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error)) http.Handler {
	return serve(func(ctx context.Context, review *admissionv1.AdmissionReview) *admissionv1.AdmissionResponse {
		response, err := admit(ctx, *review.Request)
		if err != nil {
			return &admissionv1.AdmissionResponse{Result: &metav1.Status{Message: err.Error()}}
		}
		return response
	})
}

func serve(admit func(context.Context, *admissionv1.AdmissionReview) *admissionv1.AdmissionResponse) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = admit(r.Context(), &review)
		review.Response.UID = review.Request.UID
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // the API server reports a broken answer to its client
	}
}
