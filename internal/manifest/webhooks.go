package manifest

import (
	"cmp"
	"slices"
	"strings"
)

// A Webhook is an entry of a MutatingWebhookConfiguration or ValidatingWebhookConfiguration.
type Webhook struct {
	Position
	Name     string
	Mutating bool
	Path     string // of the service; "" with a URL
	URL      string
	// FailurePolicy is Fail or Ignore, with the default of the configuration's version filled in.
	FailurePolicy string
	SideEffects   string
	Conditional   bool // it has match conditions, so it may be spared requests that its rules match
	Rules         []WebhookRule
}

// A WebhookRule names the requests that a Webhook receives.
type WebhookRule struct {
	Position
	Groups, Versions, Resources, Operations []string
}

// Receives reports whether any rule has an operation, such as UPDATE.
func (w *Webhook) Receives(operation string) bool {
	return slices.ContainsFunc(w.Rules, func(r WebhookRule) bool { return matches(r.Operations, strings.ToUpper(operation)) })
}

// WebhooksAt returns the webhooks that call a path of a service.
func (s *Set) WebhooksAt(path string) []*Webhook {
	return filter(s.orEmpty().Webhooks, func(w *Webhook) bool { return w.Path == path && path != "" })
}

func (f *file) readWebhooks(object node, mutating bool) {
	defaultPolicy := "Fail"
	if strings.HasSuffix(object.get("apiVersion").text(), "/v1beta1") {
		defaultPolicy = "Ignore"
	}
	for _, n := range object.get("webhooks").items() {
		path := n.get("clientConfig", "service", "path")
		hook := &Webhook{
			Position: n.position(), Name: n.get("name").text(), Mutating: mutating,
			Path: path.text(), URL: n.get("clientConfig", "url").text(),
			FailurePolicy: cmp.Or(n.get("failurePolicy").text(), defaultPolicy), SideEffects: n.get("sideEffects").text(),
			Conditional: n.get("matchConditions").exists(),
			Rules: each(n.get("rules"), func(r node) WebhookRule {
				return WebhookRule{r.position(), r.get("apiGroups").texts(), r.get("apiVersions").texts(), r.get("resources").texts(), r.get("operations").texts()}
			}),
		}
		switch called := n.get("clientConfig").exists(); {
		case called && len(hook.Rules) > 0:
			f.Webhooks = append(f.Webhooks, hook)
		case path.exists() || len(hook.Rules) > 0 || hook.Conditional:
			f.keepUnread(object, "it patches a webhook")
		}
	}
}
