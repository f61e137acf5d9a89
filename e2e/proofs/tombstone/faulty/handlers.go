// Package faulty holds the code that ctrlvet must report.
package faulty

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
)

// Unchecked takes every argument for a ConfigMap.
func Unchecked(forget func(name string)) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerFuncs{DeleteFunc: func(obj any) {
		forget(obj.(*corev1.ConfigMap).Name)
	}}
}

// Checked ignores any other argument.
func Checked(forget func(name string)) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerFuncs{DeleteFunc: func(obj any) {
		if config, ok := obj.(*corev1.ConfigMap); ok {
			forget(config.Name)
		}
	}}
}
