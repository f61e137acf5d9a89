package cluster

import (
	"context"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// A Webhook is an admission handler and the way it is registered.
type Webhook struct {
	Handler    http.Handler
	Validating bool // otherwise it mutates
	CreateOnly bool // otherwise it sees updates too
}

// Install serves the webhook for the resources of the sandbox's namespace, and
// returns once the server calls it. Mutating webhooks run in the order of their names.
func (s *Sandbox) Install(name string, webhook Webhook, resources ...string) {
	s.Helper()
	name = s.Namespace + "-" + name
	mux := http.NewServeMux()
	mux.Handle("/handler", webhook.Handler)
	mux.Handle("/probe", &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		return admission.Denied("probe reached " + name)
	})})
	server := httptest.NewTLSServer(mux)
	s.Cleanup(server.Close)

	operations := []registrationv1.OperationType{registrationv1.Create}
	if !webhook.CreateOnly {
		operations = append(operations, registrationv1.Update)
	}
	// The server loads a configuration as a whole and some time after it is stored.
	// So a second entry, which refuses one labelled Secret, shows when the first is live.
	probe := &corev1.Secret{ObjectMeta: s.Meta("probe")}
	probe.Labels = map[string]string{"probe": name}
	probeEntry := s.webhookEntry(server, "probe", operations, []string{"secrets"})
	probeEntry.ObjectSelector = &metav1.LabelSelector{MatchLabels: probe.Labels}
	entries := []registrationv1.MutatingWebhook{s.webhookEntry(server, "handler", operations, resources), probeEntry}

	meta := metav1.ObjectMeta{Name: name}
	var configuration client.Object = &registrationv1.MutatingWebhookConfiguration{ObjectMeta: meta, Webhooks: entries}
	if webhook.Validating {
		configuration = &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: meta, Webhooks: asValidating(entries)}
	}
	Create(s, configuration)

	s.Await("the server to call webhook "+name, func() bool {
		err := s.rival.Create(s.Context(), probe.DeepCopy(), client.DryRunAll)
		if err != nil && !strings.Contains(err.Error(), "probe reached "+name) {
			s.Fatal(err)
		}
		return err != nil
	})
}

func (s *Sandbox) webhookEntry(server *httptest.Server, path string, operations []registrationv1.OperationType, resources []string) registrationv1.MutatingWebhook {
	return registrationv1.MutatingWebhook{
		Name: path + ".example.com",
		ClientConfig: registrationv1.WebhookClientConfig{
			URL:      new(server.URL + "/" + path),
			CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: operations,
			Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: resources},
		}},
		NamespaceSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Namespace}},
		SideEffects:             new(registrationv1.SideEffectClassNone),
		AdmissionReviewVersions: []string{"v1"},
		TimeoutSeconds:          new(int32(30)), // the most that the server allows
	}
}

func asValidating(entries []registrationv1.MutatingWebhook) []registrationv1.ValidatingWebhook {
	var validating []registrationv1.ValidatingWebhook
	for _, e := range entries {
		validating = append(validating, registrationv1.ValidatingWebhook{
			Name: e.Name, ClientConfig: e.ClientConfig, Rules: e.Rules,
			NamespaceSelector: e.NamespaceSelector, ObjectSelector: e.ObjectSelector,
			SideEffects: e.SideEffects, AdmissionReviewVersions: e.AdmissionReviewVersions, TimeoutSeconds: e.TimeoutSeconds,
		})
	}
	return validating
}
