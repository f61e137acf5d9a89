package defaulterfinalizer

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

type Widget struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	Size int
}

func (w *Widget) DeepCopyObject() runtime.Object {
	return &Widget{w.TypeMeta, *w.ObjectMeta.DeepCopy(), w.Size}
}

// +kubebuilder:webhook:verbs=create;update,path=/mutate-widget,mutating=true,resources=widgets

var _ admission.Defaulter = &Widget{}

func (w *Widget) Default() {
	w.Finalizers = append(w.Finalizers, "example.com/cleanup") // error defaulterfinalizer "stays Terminating"
}

type Policy struct {
	metav1.TypeMeta
	metav1.ObjectMeta
}

// +kubebuilder:webhook:verbs=create,path=/mutate-policy,mutating=true,resources=policies

func (p *Policy) Default() {
	if len(p.Finalizers) == 0 {
		p.Finalizers = []string{"example.com/cleanup"} // warning defaulterfinalizer "adds a finalizer at admission"
	}
}

// Options is no object.
type Options struct{ metav1.ObjectMeta }

func (o *Options) Default() { o.Finalizers = []string{"example.com/cleanup"} }
