package hooks

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// +kubebuilder:webhook:path=/mutate-example-com-v1-widget,mutating=true,failurePolicy=fail,sideEffects=None,groups=example.com,resources=widgets,verbs=create,versions=v1,name=hook.example.com,admissionReviewVersions=v1

var (
	GroupVersion = schema.GroupVersion{Group: "example.com", Version: "v1"}
	Scheme       = runtime.NewScheme()
)

func init() { Scheme.AddKnownTypes(GroupVersion, &Widget{}) }

func Setup(mgr ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(mgr, &Widget{}).Complete()
}

type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              api.WidgetSpec `json:"spec"`
}

func (w *Widget) DeepCopyObject() runtime.Object { return &Widget{w.TypeMeta, *w.DeepCopy(), w.Spec} }

func (w *Widget) Default() { w.Spec.Image = "default" }
