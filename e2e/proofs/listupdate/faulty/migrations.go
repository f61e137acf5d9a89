// Package faulty updates listed objects, and does nothing about conflicts.
package faulty

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// UpgradeImages moves the web tier to the new image at start-up, and returns how many Widgets it moved.
func UpgradeImages(ctx context.Context, c client.Client, namespace string) (int, error) {
	var widgets api.WidgetList
	if err := c.List(ctx, &widgets, client.InNamespace(namespace), client.MatchingLabels{"tier": "web"}); err != nil {
		return 0, err
	}
	upgraded := 0
	for i := range widgets.Items {
		widget := &widgets.Items[i]
		name, tag, _ := strings.Cut(widget.Spec.Image, ":")
		if tag != "1" {
			continue
		}
		widget.Spec.Image = name + ":2"
		if err := c.Update(ctx, widget); err != nil {
			log.FromContext(ctx).Error(err, "cannot upgrade", "widget", widget.Name)
			continue
		}
		upgraded++
	}
	return upgraded, nil
}

// Shutdown is a Runnable that marks every Widget as orphaned when the manager stops.
type Shutdown struct {
	client.Client
	Namespace string
}

// Start gives up at the first conflict, and nothing calls it again.
func (s *Shutdown) Start(ctx context.Context) error {
	widgets := &api.WidgetList{}
	if err := s.List(ctx, widgets, client.InNamespace(s.Namespace)); err != nil {
		return err
	}
	for _, widget := range widgets.Items {
		widget.Status.Phase = "Orphaned"
		if err := s.Status().Update(ctx, &widget); err != nil {
			return fmt.Errorf("orphaning %s: %w", widget.Name, err)
		}
	}
	return nil
}

// UpgradeConfigs rewrites the web tier's old ConfigMaps at start-up, and returns how many it rewrote.
func UpgradeConfigs(ctx context.Context, clientset kubernetes.Interface, namespace string) (int, error) {
	configs, err := clientset.CoreV1().ConfigMaps(namespace).List(ctx, metav1.ListOptions{LabelSelector: "tier=web"})
	if err != nil {
		return 0, err
	}
	upgraded := 0
	for _, config := range configs.Items {
		if config.Data["image"] == "app:1" {
			config.Data["image"] = "app:2"
			_, err := clientset.CoreV1().ConfigMaps(config.Namespace).Update(ctx, &config, metav1.UpdateOptions{})
			if err != nil {
				log.FromContext(ctx).Error(err, "cannot upgrade", "configMap", config.Name)
				continue
			}
			upgraded++
		}
	}
	return upgraded, nil
}

// Schedule reserves a node for each Widget without one. A reservation must not be made twice.
func Schedule(ctx context.Context, c client.Client, namespace string, reserveNode func() string) error {
	var widgets api.WidgetList
	if err := c.List(ctx, &widgets, client.InNamespace(namespace)); err != nil {
		return err
	}
	for i := range widgets.Items {
		widget := &widgets.Items[i]
		if widget.Spec.Node != "" {
			continue
		}
		widget.Spec.Node = reserveNode()
		if err := c.Update(ctx, widget); err != nil {
			log.FromContext(ctx).Error(err, "cannot schedule", "widget", widget.Name)
		}
	}
	return nil
}
