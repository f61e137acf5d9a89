package webhookconfig

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
)

// deploy runs a project's webhook server, and installs for the sandbox what controller-gen makes of its marker.
func deploy(s *cluster.Sandbox, project *proof.Checkout) {
	hooks := envtest.WebhookInstallOptions{Paths: []string{project.Generate(s, "webhook")}, LocalServingHost: "127.0.0.1"}
	s.Must(hooks.PrepWithoutInstalling())
	s.Cleanup(func() { s.Must(hooks.Cleanup()) })
	serve(s, project, &hooks)

	// The server loads a configuration as a whole and some time after it is stored.
	// So a second entry, whose call fails for every Secret, shows when the first is live.
	const probe = "probe.example.com"
	meta := metav1.ObjectMeta{Name: s.Namespace}
	here := &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Namespace}}
	secrets := []registrationv1.RuleWithOperations{{
		Operations: []registrationv1.OperationType{registrationv1.Create},
		Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"secrets"}},
	}}
	nowhere := func(c registrationv1.WebhookClientConfig) registrationv1.WebhookClientConfig {
		c.URL = new(*c.URL + "-nowhere")
		return c
	}
	for _, c := range hooks.MutatingWebhooks {
		c.ObjectMeta, c.Webhooks[0].NamespaceSelector = meta, here
		second := c.Webhooks[0]
		second.Name, second.Rules, second.ClientConfig = probe, secrets, nowhere(second.ClientConfig)
		c.Webhooks = append(c.Webhooks, second)
		cluster.Create(s, c)
	}
	for _, c := range hooks.ValidatingWebhooks {
		c.ObjectMeta, c.Webhooks[0].NamespaceSelector = meta, here
		second := c.Webhooks[0]
		second.Name, second.Rules, second.ClientConfig = probe, secrets, nowhere(second.ClientConfig)
		c.Webhooks = append(c.Webhooks, second)
		cluster.Create(s, c)
	}
	s.Await("the API server to call the webhook", func() bool {
		err := s.Client.Create(s.Context(), &corev1.Secret{ObjectMeta: s.Meta("probe")}, client.DryRunAll)
		return err != nil && strings.Contains(err.Error(), probe)
	})
}

func serve(s *cluster.Sandbox, project *proof.Checkout, hooks *envtest.WebhookInstallOptions) {
	main := filepath.Join(project.Dir, "server")
	s.Must(os.CopyFS(main, os.DirFS("proofs/webhookconfig/testdata/server")))
	binary, port := project.Build(s, "./server"), strconv.Itoa(hooks.LocalServingPort)
	s.Must(os.RemoveAll(main))

	server := project.Command(s, "", binary, "-port", port, "-certs", hooks.LocalServingCertDir)
	server.Stderr = s.Output()
	s.Must(server.Start())
	s.Cleanup(func() { _ = server.Wait() }) // the end of the test has killed it
	s.Await("the webhook server", func() bool {
		connection, err := net.Dial("tcp", net.JoinHostPort(hooks.LocalServingHost, port))
		return err == nil && connection.Close() == nil
	})
}
