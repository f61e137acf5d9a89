// Package faulty has mutating webhooks that default a Widget's replicas and keep
// its node from changing. To a stale client, the node seems to change.
package faulty

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// Mutator is a controller-runtime handler.
type Mutator struct{ Decoder admission.Decoder }

// Handle denies with 403.
func (m *Mutator) Handle(_ context.Context, req admission.Request) admission.Response {
	widget := &api.Widget{}
	if err := m.Decoder.Decode(req, widget); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if req.Operation == admissionv1.Update {
		old := &api.Widget{}
		if err := m.Decoder.DecodeRaw(req.OldObject, old); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		if old.Spec.Node != "" && widget.Spec.Node != old.Spec.Node {
			return admission.Denied("spec.node is immutable")
		}
	}
	widget.Spec.Replicas = max(widget.Spec.Replicas, 1)
	mutated, err := json.Marshal(widget)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(req.Object.Raw, mutated)
}

// Defaulter is a controller-runtime defaulter.
type Defaulter struct{}

// Default denies with 403.
func (Defaulter) Default(ctx context.Context, widget *api.Widget) error {
	req, err := admission.RequestFromContext(ctx)
	if err != nil {
		return err
	}
	if req.Operation == admissionv1.Update {
		var old api.Widget
		if err := json.Unmarshal(req.OldObject.Raw, &old); err != nil {
			return err
		}
		if err := checkNode(&old, widget); err != nil {
			return err
		}
	}
	widget.Spec.Replicas = max(widget.Spec.Replicas, 1)
	return nil
}

func checkNode(old, widget *api.Widget) error {
	if old.Spec.Node != "" && widget.Spec.Node != old.Spec.Node {
		return fmt.Errorf("cannot move from node %q to %q", old.Spec.Node, widget.Spec.Node)
	}
	return nil
}

// LateCheck knows about conflicts.
type LateCheck struct{}

// Default compares the versions only after it has denied with 403.
func (LateCheck) Default(ctx context.Context, widget *api.Widget) error {
	widget.Spec.Replicas = max(widget.Spec.Replicas, 1)
	req, err := admission.RequestFromContext(ctx)
	if err != nil || req.Operation != admissionv1.Update {
		return err
	}
	old := &api.Widget{}
	if err := json.Unmarshal(req.OldObject.Raw, old); err != nil {
		return err
	}
	if err := checkNode(old, widget); err != nil {
		return err
	}
	if widget.ResourceVersion != "" && widget.ResourceVersion != old.ResourceVersion {
		return apierrors.NewConflict(api.GroupVersion.WithResource("widgets").GroupResource(), widget.Name, errors.New("stale copy"))
	}
	return nil
}
