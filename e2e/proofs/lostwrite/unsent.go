package lostwrite

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

func createWidget(s *cluster.Sandbox, write writer[*api.Widget]) stored {
	widget := &api.Widget{ObjectMeta: s.Meta("new")}
	s.Must(write(s.Context(), s.Client, widget))
	return stored{Phase: cluster.Stored(s, widget).Status.Phase}
}

func answer(s *cluster.Sandbox, write writer[*api.Widget]) int {
	return s.Answer(write(s.Context(), s.Client, cluster.CreateWidget(s)))
}

type attempt struct{ Failed, Stored bool }

// labelAs hands the code a ConfigMap in a form that fits any kind.
func labelAs[Form any, Object interface {
	*Form
	client.Object
}](s *cluster.Sandbox, write writer[Object]) attempt {
	config := &corev1.ConfigMap{ObjectMeta: s.Meta("config")}
	config.Labels = map[string]string{"app": "web"}
	object := Object(new(Form))
	object.GetObjectKind().SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	s.Must(s.Client.Get(s.Context(), client.ObjectKeyFromObject(cluster.Create(s, config)), object))
	err := write(s.Context(), s.Client, object)
	return attempt{Failed: err != nil, Stored: cluster.Stored(s, config).Labels["ready"] == "true"}
}

func labelDeployment(s *cluster.Sandbox, write func(context.Context, client.Client, client.ObjectKey) error) bool {
	selected := map[string]string{"app": "web"}
	deployment := cluster.Create(s, &appsv1.Deployment{ObjectMeta: s.Meta("web"), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: selected},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selected}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1"}}}},
	}})
	s.Must(write(s.Context(), s.Client, client.ObjectKeyFromObject(deployment)))
	return cluster.Stored(s, deployment).Labels["ready"] == "true"
}
