package webhookconfig

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
)

var GroupVersion = schema.GroupVersion{Group: group, Version: "v1"}

const group = "post.example.com"

// +kubebuilder:object:root=true
type Letter struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              struct{ Size int } `json:"spec"`
}

func (o *Letter) DeepCopyObject() runtime.Object { c := *o; return &c }

// Before v0.20, the builder finds the methods of the kind.

// +kubebuilder:webhook:path=/mutate-post-example-com-v1-letter,mutating=true,failurePolicy=fail,sideEffects=None,groups=post.example.com,resources=letters,verbs=create,versions=v1,admissionReviewVersions=v1,name=hook.example.com
// +kubebuilder:webhook:path=/validate-post-example-com-v1-letter,mutating=false,failurePolicy=fail,sideEffects=None,groups=post.example.com,resources=letters,verbs=create,versions=v1,admissionReviewVersions=v1,name=hook.example.com // warning webhookconfig "Letter.ValidateDelete never runs"

func (o *Letter) Setup(mgr ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(mgr).For(o).Complete()
}

func (o *Letter) Default() { o.Spec.Size = 1 }

func (o *Letter) ValidateCreate() error { return nil }

func (o *Letter) ValidateUpdate(runtime.Object) error { return nil }

func (o *Letter) ValidateDelete() error {
	if o.Spec.Size > 0 {
		return errors.New("not empty")
	}
	return nil
}
