package cluster

import (
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// These functions act as somebody other than the code under proof, so they bypass the tap.

// Create stores obj and returns it.
func Create[T client.Object](s *Sandbox, obj T) T {
	s.Helper()
	s.Must(s.rival.Create(s.Context(), obj))
	return obj
}

// CreateWidget stores a Widget with the image app:1.
func CreateWidget(s *Sandbox) *api.Widget {
	s.Helper()
	return Create(s, &api.Widget{ObjectMeta: s.Meta("widget"), Spec: api.WidgetSpec{Image: "app:1"}})
}

// CreatePod stores a Pod with the image app:1.
func CreatePod(s *Sandbox) *corev1.Pod {
	s.Helper()
	return Create(s, &corev1.Pod{ObjectMeta: s.Meta("pod"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1"}}}})
}

// Stored returns what the server now holds under the name of obj.
func Stored[T client.Object](s *Sandbox, obj T) T {
	s.Helper()
	stored := obj.DeepCopyObject().(T)
	s.Must(s.rival.Get(s.Context(), client.ObjectKeyFromObject(obj), stored))
	return stored
}

// Exists reports whether the server holds an object under the name of obj.
func Exists(s *Sandbox, obj client.Object) bool {
	s.Helper()
	err := s.rival.Get(s.Context(), client.ObjectKeyFromObject(obj), obj.DeepCopyObject().(client.Object))
	s.Must(client.IgnoreNotFound(err))
	return !apierrors.IsNotFound(err)
}

// Change reads, edits and updates the stored object. It leaves obj as it is, and so stale.
func Change[T client.Object](s *Sandbox, obj T, edit func(T)) {
	s.Helper()
	stored := Stored(s, obj)
	edit(stored)
	s.Must(s.rival.Update(s.Context(), stored))
	// The server first tries each write against its watch cache, where a stale one would still
	// look current to a webhook. A read at the new version returns once that cache has caught up.
	atNewVersion := &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: stored.GetResourceVersion()}}
	s.Must(s.rival.Get(s.Context(), client.ObjectKeyFromObject(obj), stored, atNewVersion))
}

// ChangeStatus is [Change] for the status subresource.
func ChangeStatus[T client.Object](s *Sandbox, obj T, edit func(T)) {
	s.Helper()
	stored := Stored(s, obj)
	edit(stored)
	s.Must(s.rival.Status().Update(s.Context(), stored))
}

// Touch makes every copy of obj stale by a change that [Touched] can see.
func Touch(s *Sandbox, obj client.Object) {
	s.Helper()
	Change(s, obj, func(stored client.Object) { Annotate(stored, touchKey, "true") })
}

// Touched reports whether obj still has the change made by [Touch].
func Touched(obj client.Object) bool { return obj.GetAnnotations()[touchKey] != "" }

const touchKey = "example.com/touched"

// Annotate sets one annotation in memory.
func Annotate(obj metav1.Object, key, value string) {
	meta := metav1.ObjectMeta{Annotations: obj.GetAnnotations()}
	metav1.SetMetaDataAnnotation(&meta, key, value)
	obj.SetAnnotations(meta.Annotations)
}

// Delete asks the server to delete obj.
func Delete(s *Sandbox, obj client.Object) {
	s.Helper()
	s.Must(s.rival.Delete(s.Context(), obj))
}
