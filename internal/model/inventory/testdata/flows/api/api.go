package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const group = "example.com"

var GroupVersion = schema.GroupVersion{Group: group, Version: "v1"}

type Proxy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
}

// +kubebuilder:resource:scope=Cluster,path=mice

type Mouse struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
}

func (p *Proxy) DeepCopyObject() runtime.Object { return new(*p) }
func (m *Mouse) DeepCopyObject() runtime.Object { return new(*m) }
