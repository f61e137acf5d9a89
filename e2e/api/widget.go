// Package api defines Widget, the custom resource of the proofs.
package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// A Widget runs some replicas of an image.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WidgetSpec   `json:"spec,omitzero"`
	Status WidgetStatus `json:"status,omitzero"`
}

// WidgetSpec is what the user asks for.
type WidgetSpec struct {
	Image     string `json:"image,omitempty"`
	Replicas  int32  `json:"replicas,omitempty"`
	Node      string `json:"node,omitempty"`      // set once, by a scheduler
	ManagedBy string `json:"managedBy,omitempty"` // empty for the built-in controller
}

// WidgetStatus is what the controller has seen.
type WidgetStatus struct {
	Phase string `json:"phase,omitempty"`
}

// WidgetList is a list of Widgets.
type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Widget `json:"items"`
}

// DeepCopy returns a copy that shares no memory with w.
func (w *Widget) DeepCopy() *Widget {
	out := *w
	w.ObjectMeta.DeepCopyInto(&out.ObjectMeta)
	return &out
}

// DeepCopyInto overwrites out with a deep copy of w.
func (w *Widget) DeepCopyInto(out *Widget) { *out = *w.DeepCopy() }

// DeepCopyObject implements [runtime.Object].
func (w *Widget) DeepCopyObject() runtime.Object { return w.DeepCopy() }

// DeepCopy returns a copy that shares no memory with s.
func (s *WidgetStatus) DeepCopy() *WidgetStatus { return new(*s) }

// DeepCopy returns a copy that shares no memory with s.
func (s *WidgetSpec) DeepCopy() *WidgetSpec { return new(*s) }

// DeepCopyInto overwrites out with a deep copy of l.
func (l *WidgetList) DeepCopyInto(out *WidgetList) {
	out.TypeMeta, out.Items = l.TypeMeta, make([]Widget, len(l.Items))
	l.ListMeta.DeepCopyInto(&out.ListMeta)
	for i := range l.Items {
		l.Items[i].DeepCopyInto(&out.Items[i])
	}
}

// DeepCopyObject implements [runtime.Object].
func (l *WidgetList) DeepCopyObject() runtime.Object {
	out := new(WidgetList)
	l.DeepCopyInto(out)
	return out
}
