package harness

import (
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/apiserver"
	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/env"
)

const storedVersion = "646"

// A review is a scenario for a webhook.
type review struct {
	operation admissionv1.Operation
	version   string // that the client sends
	change    change
	skip      bool // the value of Env.Skip
}

// A change turns two equal Widgets into the old and the new object of a request.
type change struct {
	name  string
	apply func(old, w *api.Widget)
}

var changes = []change{
	{"no change", func(_, _ *api.Widget) {}},
	{"a new image", func(_, w *api.Widget) { w.Spec.Image = "v2" }},
	{"fewer replicas", func(_, w *api.Widget) { w.Spec.Replicas = 0 }},
	{"another manager", func(_, w *api.Widget) { w.Spec.ManagedBy = "other" }},
	{"no finalizers", func(old, w *api.Widget) { old.Finalizers, w.Finalizers = nil, nil }},
	{"the finalizer in place", func(old, w *api.Widget) {
		env.Protect(old)
		env.Protect(w)
	}},
	{"the finalizer removed during deletion", func(old, w *api.Widget) {
		env.Protect(old)
		terminate(old, w)
	}},
	{"a new image during deletion", func(old, w *api.Widget) {
		w.Spec.Image = "v2"
		terminate(old, w)
	}},
}

func terminate(old, w *api.Widget) {
	old.DeletionTimestamp = new(metav1.Unix(2, 0))
	w.DeletionTimestamp = old.DeletionTimestamp
}

func allReviews() []review {
	var reviews []review
	for _, skip := range []bool{false, true} {
		for _, c := range changes {
			for _, version := range []string{storedVersion, "645", "", "0", "00", "0" + storedVersion} {
				reviews = append(reviews, review{admissionv1.Update, version, c, skip})
			}
			reviews = append(reviews, review{admissionv1.Create, "", c, skip})
		}
	}
	return reviews
}

func (r review) String() string {
	return fmt.Sprintf("%s with %s, version %q (stored: %q), e.Skip = %t", r.operation, r.change.name, r.version, storedVersion, r.skip)
}

func (r review) versionsDiffer() bool {
	return r.operation == admissionv1.Update && r.version != storedVersion
}

// stale reports whether the client may be told that a rival has written. "" and "0" ask for an unconditional update.
func (r review) stale() bool { return r.versionsDiffer() && r.version != "" && r.version != "0" }

func (r review) request() admission.Request {
	old := new(initial(apiserver.Key{Kind: apiserver.Widget, Name: target}).(api.Widget))
	old.SetGroupVersionKind(apiserver.Widget.GroupVersionKind())
	old.ResourceVersion, old.CreationTimestamp = storedVersion, metav1.Unix(1, 0)
	w := old.DeepCopy()
	w.ResourceVersion = r.version
	r.change.apply(old, w)
	req := admissionv1.AdmissionRequest{
		Operation: r.operation, Namespace: namespace, Name: target,
		Resource: metav1.GroupVersionResource(apiserver.Widget.Resource()),
	}
	if r.operation == admissionv1.Create {
		w.CreationTimestamp, w.DeletionTimestamp = metav1.Time{}, nil
	} else {
		req.OldObject.Raw = []byte(encode(old))
	}
	req.Object.Raw = []byte(encode(w))
	return admission.Request{AdmissionRequest: req}
}
