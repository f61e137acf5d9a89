package faulty

import (
	"context"
	"encoding/json"
	"net/http"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// WrongReason answers a stale update with 409, but leaves the reason Forbidden.
func WrongReason(_ context.Context, req admission.Request) admission.Response {
	widget, old := &api.Widget{}, &api.Widget{}
	if err := json.Unmarshal(req.Object.Raw, widget); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if req.Operation == admissionv1.Update {
		if err := json.Unmarshal(req.OldObject.Raw, old); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		if widget.ResourceVersion != "" && widget.ResourceVersion != old.ResourceVersion {
			response := admission.Denied("stale copy")
			response.Result.Code = http.StatusConflict
			return response
		}
		if err := checkNode(old, widget); err != nil {
			return admission.Denied(err.Error())
		}
	}
	return admission.Response{AdmissionResponse: *patchReplicas(widget)}
}

// InGroup checks in a goroutine.
func InGroup(_ context.Context, req admission.Request) admission.Response {
	widget, old := &api.Widget{}, &api.Widget{}
	if err := json.Unmarshal(req.Object.Raw, widget); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if req.Operation == admissionv1.Update {
		if err := json.Unmarshal(req.OldObject.Raw, old); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		var group errgroup.Group
		group.Go(func() error { return checkNode(old, widget) })
		if err := group.Wait(); err != nil {
			return admission.Denied(err.Error())
		}
	}
	return admission.Response{AdmissionResponse: *patchReplicas(widget)}
}

// InContext hands the old object on in a context.
func InContext(ctx context.Context, req admission.Request) admission.Response {
	widget, old := &api.Widget{}, &api.Widget{}
	if err := json.Unmarshal(req.Object.Raw, widget); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if req.Operation == admissionv1.Update {
		if err := json.Unmarshal(req.OldObject.Raw, old); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		if err := checkAgainstStored(context.WithValue(ctx, storedKey{}, old), widget); err != nil {
			return admission.Denied(err.Error())
		}
	}
	return admission.Response{AdmissionResponse: *patchReplicas(widget)}
}

type storedKey struct{}

func checkAgainstStored(ctx context.Context, widget *api.Widget) error {
	return checkNode(ctx.Value(storedKey{}).(*api.Widget), widget)
}

// ByPolicy checks through an interface with two implementations.
func ByPolicy(_ context.Context, req admission.Request) admission.Response {
	widget, old := &api.Widget{}, &api.Widget{}
	if err := json.Unmarshal(req.Object.Raw, widget); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if req.Operation == admissionv1.Update {
		if err := json.Unmarshal(req.OldObject.Raw, old); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		if err := policyFor(req.SubResource).check(old, widget); err != nil {
			return admission.Denied(err.Error())
		}
	}
	return admission.Response{AdmissionResponse: *patchReplicas(widget)}
}

type policy interface {
	check(old, widget *api.Widget) error
}

type pinned struct{}

func (pinned) check(old, widget *api.Widget) error { return checkNode(old, widget) }

type free struct{}

func (free) check(_, _ *api.Widget) error { return nil }

func policyFor(subresource string) policy {
	if subresource != "" {
		return free{}
	}
	return pinned{}
}
