// Operator runs a proxy beside Deployments. It has mistakes for "make demo" to find.
package main

import (
	"context"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/operator/controller"
	"example.com/operator/upgrade"
	"example.com/operator/webhook"
)

func main() {
	if err := run(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
	if err != nil {
		return err
	}
	if err := mgr.Add(&upgrade.Proxies{Client: mgr.GetClient(), Image: "proxy:2"}); err != nil {
		return err
	}
	mgr.GetWebhookServer().Register("/mutate-deployment", &admission.Webhook{Handler: &webhook.Mutator{Decoder: admission.NewDecoder(mgr.GetScheme())}})
	if err := ctrl.NewWebhookManagedBy(mgr, &appsv1.Deployment{}).WithDefaulter(webhook.Defaulter{}).Complete(); err != nil {
		return err
	}
	if err := ctrl.NewControllerManagedBy(mgr).For(&appsv1.Deployment{}).Complete(&controller.Reconciler{Client: mgr.GetClient()}); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
