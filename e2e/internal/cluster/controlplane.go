// Package cluster runs a real kube-apiserver and etcd on loopback, and gives
// each scenario a [Sandbox] in it.
package cluster

import (
	"errors"
	"fmt"
	"os"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// patience bounds every wait. It is long because only a failure uses it up.
const patience = 90 * time.Second

// Access is what a process needs to reach the control plane. It survives encoding as JSON.
type Access struct {
	Host          string
	CA, Cert, Key []byte
}

// Start starts a control plane that serves Widgets, from the binaries in $KUBEBUILDER_ASSETS.
func Start() (access Access, stop func() error, err error) {
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	if assets == "" {
		return Access{}, nil, errors.New(`KUBEBUILDER_ASSETS is not set: run "make e2e", or set it to a folder with kube-apiserver and etcd`)
	}
	env := &envtest.Environment{
		UseExistingCluster:       new(false), // whatever $USE_EXISTING_CLUSTER says
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
		CRDs:                     []*apiextensionsv1.CustomResourceDefinition{api.CRD()},
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: patience},
	}
	// Without these the server needs a default route to find an address to advertise.
	env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	cfg, err := env.Start()
	if err != nil {
		return Access{}, nil, fmt.Errorf("starting kube-apiserver and etcd from %s: %w", assets, errors.Join(err, env.Stop()))
	}
	return Access{Host: cfg.Host, CA: cfg.CAData, Cert: cfg.CertData, Key: cfg.KeyData}, env.Stop, nil
}

func (a Access) config() *rest.Config {
	return &rest.Config{
		Host:            a.Host,
		TLSClientConfig: rest.TLSClientConfig{CAData: a.CA, CertData: a.Cert, KeyData: a.Key},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
}
