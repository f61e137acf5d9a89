// Package sound changes only copies of what an informer hands out.
package sound

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
)

// PublishOnAdd deletes from a copy of the event handler's argument.
func PublishOnAdd(informer cache.SharedInformer, publish func(map[string]string)) (cache.ResourceEventHandlerRegistration, error) {
	return informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) {
			config := obj.(*corev1.ConfigMap).DeepCopy()
			delete(config.Data, "password")
			publish(config.Data)
		},
	})
}
