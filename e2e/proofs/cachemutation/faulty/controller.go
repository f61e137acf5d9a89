// Package faulty changes ConfigMaps that belong to an informer's cache.
package faulty

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
)

// Controller reads ConfigMaps from a shared informer.
type Controller struct {
	Clientset kubernetes.Interface
	Lister    corelisters.ConfigMapLister
	Store     cache.Store
	Publish   func(data map[string]string)
}

// Upgrade changes the cache before the write, so after a failed write it finds nothing left to do.
func (c *Controller) Upgrade(ctx context.Context, namespace, name string) error {
	config, err := c.Lister.ConfigMaps(namespace).Get(name)
	if err != nil {
		return err
	}
	if config.Data["image"] != "app:1" {
		return nil
	}
	config.Data["image"] = "app:2"
	_, err = c.Clientset.CoreV1().ConfigMaps(namespace).Update(ctx, config, metav1.UpdateOptions{})
	return err
}

// UpgradeAll does so to each item of a List.
func (c *Controller) UpgradeAll(ctx context.Context, namespace string) error {
	configs, err := c.Lister.ConfigMaps(namespace).List(labels.Everything())
	if err != nil {
		return err
	}
	for _, config := range configs {
		if config.Data["image"] != "app:1" {
			continue
		}
		config.Data["image"] = "app:2"
		if _, err := c.Clientset.CoreV1().ConfigMaps(namespace).Update(ctx, config, metav1.UpdateOptions{}); apierrors.IsConflict(err) {
			continue // the newer version is on its way to the informer
		} else if err != nil {
			return err
		}
	}
	return nil
}

// PublishFromStore deletes from the cached map.
func (c *Controller) PublishFromStore(key string) error {
	item, exists, err := c.Store.GetByKey(key)
	if err != nil || !exists {
		return err
	}
	config := item.(*corev1.ConfigMap)
	delete(config.Data, "password")
	c.Publish(config.Data)
	return nil
}

// PublishThroughHelper hands the cached object to a helper that changes it.
func (c *Controller) PublishThroughHelper(namespace, name string) error {
	config, err := c.Lister.ConfigMaps(namespace).Get(name)
	if err != nil {
		return err
	}
	redact(config)
	c.Publish(config.Data)
	return nil
}

func redact(config *corev1.ConfigMap) { delete(config.Data, "password") }

// PublishShallowCopy copies the struct, which still shares its map with the cache.
func (c *Controller) PublishShallowCopy(namespace, name string) error {
	cached, err := c.Lister.ConfigMaps(namespace).Get(name)
	if err != nil {
		return err
	}
	config := *cached
	delete(config.Data, "password")
	c.Publish(config.Data)
	return nil
}

// PublishOnAdd deletes from the map of the event handler's argument.
func (c *Controller) PublishOnAdd(informer cache.SharedInformer) (cache.ResourceEventHandlerRegistration, error) {
	return informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) {
			config := obj.(*corev1.ConfigMap)
			delete(config.Data, "password")
			c.Publish(config.Data)
		},
	})
}

// Template calls a setter on the cached object, to make a new ConfigMap of it.
func (c *Controller) Template(namespace, name string) (*corev1.ConfigMap, error) {
	config, err := c.Lister.ConfigMaps(namespace).Get(name)
	if err != nil {
		return nil, err
	}
	config.SetName(name + "-copy")
	return config, nil
}
