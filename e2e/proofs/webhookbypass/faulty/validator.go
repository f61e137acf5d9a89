package faulty

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Validator is for a validating webhook.
type Validator struct{}

// ValidateUpdate has a guard that it never needed.
func (Validator) ValidateUpdate(_ context.Context, old, obj *unstructured.Unstructured) (admission.Warnings, error) {
	if old.GetResourceVersion() != obj.GetResourceVersion() {
		return nil, nil
	}
	if old.GetAnnotations()[ownerKey] != obj.GetAnnotations()[ownerKey] {
		return nil, errors.New("the owner is immutable")
	}
	return nil, nil
}

// ValidateCreate has no old owner to compare with.
func (Validator) ValidateCreate(context.Context, *unstructured.Unstructured) (admission.Warnings, error) {
	return nil, nil
}

// ValidateDelete has no new owner to compare with.
func (Validator) ValidateDelete(context.Context, *unstructured.Unstructured) (admission.Warnings, error) {
	return nil, nil
}
