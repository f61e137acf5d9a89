// Package sound holds look-alikes.
package sound

import (
	"k8s.io/client-go/tools/cache"
)

// ByKey uses the key function that knows tombstones.
func ByKey(forget func(name string)) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerFuncs{DeleteFunc: func(obj any) {
		if name, err := cache.DeletionHandlingObjectToName(obj); err == nil {
			forget(name.Name)
		}
	}}
}
