// Package ideal makes calls behave as the author of a faulty program believed they did.
// Only the intended version of a program uses it. It detaches no alias and adds no request.
package ideal

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Keep runs a request whose answer would overwrite a pending change to part.
func Keep[T any](part *T, request func() error) error {
	pending := *part
	defer func() { *part = pending }()
	return request()
}

// Track passes on the answer to a write, and gives its version to the object that was sent.
func Track[T metav1.Object](sent T) func(T, error) (T, error) {
	return func(answer T, err error) (T, error) {
		if err == nil {
			sent.SetResourceVersion(answer.GetResourceVersion())
		}
		return answer, err
	}
}

// Answer passes on the error of a write of sent, and leaves its answer in the object that the faulty program wrote.
func Answer[T any](written, sent *T, err error) error {
	if err == nil {
		*written = *sent
	}
	return err
}

// Copy passes on a copy of what a lister's Get returned.
func Copy[T interface{ DeepCopy() T }](cached T, err error) (T, error) {
	return cached.DeepCopy(), err
}

// CopyAll passes on copies of what a lister's List returned.
func CopyAll[T interface{ DeepCopy() T }](cached []T, err error) ([]T, error) {
	copies := make([]T, len(cached))
	for i, obj := range cached {
		copies[i] = obj.DeepCopy()
	}
	return copies, err
}
