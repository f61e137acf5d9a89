// Package upgrade moves every proxy to a new image when the operator starts.
package upgrade

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const imageKey = "example.com/proxy-image"

// Proxies is a manager.Runnable.
type Proxies struct {
	Client client.Client
	Image  string
}

// Start runs once. A Deployment that changes after the List keeps its old proxy.
func (p *Proxies) Start(ctx context.Context) error {
	var deployments appsv1.DeploymentList
	if err := p.Client.List(ctx, &deployments); err != nil {
		return err
	}
	for _, deployment := range deployments.Items {
		if deployment.Annotations[imageKey] == "" {
			continue
		}
		deployment.Annotations[imageKey] = p.Image
		if err := p.Client.Update(ctx, &deployment); err != nil {
			log.FromContext(ctx).Error(err, "cannot upgrade the proxy", "deployment", deployment.Name)
		}
	}
	return nil
}
