package listupdate

import (
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

// A kind lets one scenario run on a custom resource and on a built-in one. Both hold an image.
type kind[T client.Object] struct {
	empty    func() T
	image    func(T) string
	setImage func(T, string)
}

var (
	widgets = kind[*api.Widget]{
		empty:    func() *api.Widget { return new(api.Widget) },
		image:    func(w *api.Widget) string { return w.Spec.Image },
		setImage: func(w *api.Widget, image string) { w.Spec.Image = image },
	}
	configs = kind[*corev1.ConfigMap]{
		empty:    func() *corev1.ConfigMap { return new(corev1.ConfigMap) },
		image:    func(c *corev1.ConfigMap) string { return c.Data["image"] },
		setImage: func(c *corev1.ConfigMap, image string) { c.Data = map[string]string{"image": image} },
	}
)

// create stores an object that is due for the upgrade.
func (k kind[T]) create(s *cluster.Sandbox, name string) T {
	obj := k.empty()
	obj.SetNamespace(s.Namespace)
	obj.SetName(name)
	obj.SetLabels(map[string]string{"tier": "web"})
	k.setImage(obj, "app:1")
	return cluster.Create(s, obj)
}

func (k kind[T]) upgraded(obj T) bool { return k.image(obj) == "app:2" }
