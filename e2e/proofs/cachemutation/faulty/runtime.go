package faulty

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// Uncopied deletes from the maps of controller-runtime's cache, which it has asked not to copy.
func Uncopied(ctx context.Context, reader client.Reader) (keys int, err error) {
	var configs corev1.ConfigMapList
	err = reader.List(ctx, &configs, client.UnsafeDisableDeepCopy)
	for i := range configs.Items {
		delete(configs.Items[i].Data, "password")
		keys += len(configs.Items[i].Data)
	}
	return keys, err
}

// Predicate deletes from the object of an event.
func Predicate() predicate.Predicate {
	return predicate.NewPredicateFuncs(func(obj client.Object) bool {
		config := obj.(*corev1.ConfigMap)
		delete(config.Data, "password")
		return len(config.Data) > 0
	})
}
