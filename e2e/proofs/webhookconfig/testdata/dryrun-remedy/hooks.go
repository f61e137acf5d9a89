package hooks

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// +kubebuilder:webhook:path=/mutate-example-com-v1-widget,mutating=true,failurePolicy=fail,sideEffects=NoneOnDryRun,groups=example.com,resources=widgets,verbs=create,versions=v1,name=hook.example.com,admissionReviewVersions=v1

var Scheme = api.Scheme

func Setup(mgr ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(mgr, &api.Widget{}).WithDefaulter(recorder{mgr.GetClient()}).Complete()
}

type recorder struct{ client client.Client }

func (r recorder) Default(ctx context.Context, w *api.Widget) error {
	if req, err := admission.RequestFromContext(ctx); err != nil || *req.DryRun {
		return err
	}
	return r.client.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}})
}
