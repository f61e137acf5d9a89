package webhookbypass

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

type Widget struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	Size int
}

func (w *Widget) DeepCopyObject() runtime.Object {
	return &Widget{w.TypeMeta, *w.ObjectMeta.DeepCopy(), w.Size}
}

func (w *Widget) ValidateUpdate(obj runtime.Object) error {
	old := obj.(*Widget)
	if w.ResourceVersion != old.ResourceVersion { // error webhookbypass "delete the test"
		return nil
	}
	if w.Size != old.Size {
		return errors.New("the size cannot change")
	}
	return nil
}
