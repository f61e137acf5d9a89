// Package kinds declares a kind of the fixtures in a module of its own, under another path.
package kinds

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

type Ticket struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

func (t *Ticket) DeepCopy() *Ticket {
	return &Ticket{TypeMeta: t.TypeMeta, ObjectMeta: *t.ObjectMeta.DeepCopy()}
}

func (t *Ticket) DeepCopyObject() runtime.Object { return t.DeepCopy() }
