// Package faulty writes the status of a kind that has no subresource for it.
package faulty

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// +kubebuilder:object:root=true
// +kubebuilder:resource:path=parcels

// Parcel has a status, and no subresource.
type Parcel struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Stage string `json:"stage,omitempty"`
	} `json:"status"`
}

// DeepCopyObject makes Parcel a runtime.Object.
func (p *Parcel) DeepCopyObject() runtime.Object { return &Parcel{p.TypeMeta, *p.DeepCopy(), p.Status} }

// Update takes the answer to mean that the parcel is gone.
func Update(ctx context.Context, c client.Client, p *Parcel) error {
	p.Status.Stage = "Shipped"
	return client.IgnoreNotFound(c.Status().Update(ctx, p))
}

// Upsert leaves the status write to CreateOrPatch.
func Upsert(ctx context.Context, c client.Client, p *Parcel) error {
	_, err := controllerutil.CreateOrPatch(ctx, c, p, func() error {
		p.Status.Stage = "Shipped"
		return nil
	})
	return err
}
