// Server serves the webhooks of the project that it is copied into.
package main

import (
	"flag"
	"log"

	ctrl "sigs.k8s.io/controller-runtime"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	hooks "github.com/ctrlvet/ctrlvet/e2e"
)

func main() {
	options := webhook.Options{Host: "127.0.0.1"}
	flag.IntVar(&options.Port, "port", 0, "")
	flag.StringVar(&options.CertDir, "certs", "", "")
	flag.Parse()
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Scheme: hooks.Scheme, Metrics: metrics.Options{BindAddress: "0"}, WebhookServer: webhook.NewServer(options)})
	if err == nil {
		err = hooks.Setup(mgr)
	}
	if err == nil {
		mgr.GetWebhookServer() // starts it even if nothing is registered
		err = mgr.Start(ctrl.SetupSignalHandler())
	}
	log.Fatal(err)
}
