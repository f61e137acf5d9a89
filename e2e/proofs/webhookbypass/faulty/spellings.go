package faulty

import (
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Ordered is a [Validator] with another spelling of the guard.
type Ordered struct{ Validator }

// ValidateUpdate takes the lesser text for the older version.
func (Ordered) ValidateUpdate(_ context.Context, old, obj *unstructured.Unstructured) (admission.Warnings, error) {
	if obj.GetResourceVersion() < old.GetResourceVersion() {
		return nil, nil
	}
	if old.GetAnnotations()[ownerKey] != obj.GetAnnotations()[ownerKey] {
		return nil, errors.New("the owner is immutable")
	}
	return nil, nil
}

// Compared is a [Validator] with another spelling of the guard.
type Compared struct{ Validator }

// ValidateUpdate compares the versions by a call.
func (Compared) ValidateUpdate(_ context.Context, old, obj *unstructured.Unstructured) (admission.Warnings, error) {
	if strings.Compare(old.GetResourceVersion(), obj.GetResourceVersion()) != 0 {
		return nil, nil
	}
	if old.GetAnnotations()[ownerKey] != obj.GetAnnotations()[ownerKey] {
		return nil, errors.New("the owner is immutable")
	}
	return nil, nil
}
