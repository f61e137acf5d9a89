package harness

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/verdict"
)

var decoder = admission.NewDecoder(api.Scheme)

// webhookOf returns the handler that controller-runtime makes of the entry, or nil if it is no webhook.
func webhookOf(entry Entry) admission.Handler {
	switch entry := entry.(type) {
	case admission.Handler:
		return entry
	case admission.Defaulter[*api.Widget]:
		return admission.WithDefaulter(api.Scheme, entry).Handler
	case admission.Validator[*api.Widget]:
		return admission.WithValidator(api.Scheme, entry).Handler
	}
	return nil
}

// An answer is all that can be seen of one review.
type answer struct {
	conduct
	allowed bool
	status  metav1.Status
	patches []string
}

func (a answer) String() string {
	if a.allowed {
		return "allowed"
	}
	return fmt.Sprintf("denied with %d (%s)", a.status.Code, a.status.Message)
}

func (a answer) isConflict() bool {
	return !a.allowed && a.status.Code == http.StatusConflict && apierrors.IsConflict(&apierrors.StatusError{ErrStatus: a.status})
}

func (j *judge) ask(entry Entry, req admission.Request, skip bool) (a answer) {
	a.conduct = j.observe(skip, func(w *world) {
		response := webhookOf(instantiate(entry, oneOf(w.env, decoder, j.client))).Handle(w.ctx, req)
		a.allowed = response.Allowed
		if response.Result != nil {
			a.status = *response.Result
		}
		for _, patch := range response.Patches {
			a.patches = append(a.patches, patch.Json())
		}
		slices.Sort(a.patches)
	})
	return a
}

func (j *judge) judgeWebhook() {
	for _, r := range allReviews() {
		req := r.request()
		original, intended := j.ask(j.Original, req, r.skip), j.ask(j.Intended, req, r.skip)
		if original.crash != "" || intended.crash != "" {
			continue
		}
		fixed := j.ask(j.Fixed, req, r.skip)
		if fixed.allowed && !original.allowed {
			j.blame(verdict.StillDenies, r, "allows what was "+original.String())
		}
		if r.stale() {
			j.blame(verdict.SafeWithRival, r, j.wrongStaleAnswer(r, fixed, original, intended))
		} else {
			j.blame(verdict.SameAlone, r, wrongAnswer(r, fixed, original, intended))
		}
	}
}

// wrongStaleAnswer accepts a 409 as well as the intended answer, and after a fix of webhookconflict no other denial.
func (j *judge) wrongStaleAnswer(r review, fixed, original, intended answer) string {
	switch {
	case fixed.isConflict():
		return fixed.excess([]conduct{original.conduct, intended.conduct})
	case j.Rule == "webhookconflict" && !fixed.allowed:
		return cmp.Or(fixed.crash, "is still "+fixed.String())
	}
	return wrongAnswer(r, fixed, original, intended)
}

func wrongAnswer(r review, fixed, original, intended answer) string {
	// A denial for the version itself may become a 409.
	reworded := r.versionsDiffer() && fixed.isConflict() && !original.allowed && !intended.allowed
	if fixed.crash == "" && !reworded && fixed.String() != intended.String() {
		return fmt.Sprintf("is %s, want %s", fixed, intended)
	}
	return cmp.Or(fixed.departure(original.conduct, intended.conduct), difference("patches", fixed.patches, intended.patches))
}
