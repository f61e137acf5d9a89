package admission

import (
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/marker"
)

// A webhook is what a +kubebuilder:webhook marker says, or an entry of a webhook configuration.
type webhook struct {
	at          finding.SourcePos
	inYAML      bool
	mutating    bool
	conditional bool // match conditions may spare it any request
	path        string
	resources   []string
	verbs       RequestKinds
}

func markedWebhook(at finding.SourcePos, m marker.Use) webhook {
	return webhook{at: at, mutating: m.Value("mutating") == "true", path: m.Value("path"), resources: m.Values("resources"), verbs: requestsOf(m.Values("verbs"))}
}

// configuredWebhooks returns the webhooks of the YAML. The entries of one file for one path count as one.
func configuredWebhooks(set *manifest.Set) (hooks []webhook) {
	for _, entry := range set.Webhooks {
		i := slices.IndexFunc(hooks, func(m webhook) bool {
			return m.at.File == entry.File && m.path == entry.Path && m.mutating == entry.Mutating
		})
		if i < 0 {
			i, hooks = len(hooks), append(hooks, webhook{at: finding.SourcePos(entry.Position), inYAML: true, mutating: entry.Mutating, path: entry.Path})
		}
		m := &hooks[i]
		m.conditional = m.conditional || entry.Conditional
		for _, rule := range entry.Rules {
			m.resources, m.verbs = append(m.resources, rule.Resources...), m.verbs|requestsOf(rule.Operations)
		}
	}
	return hooks
}

func requestsOf(verbs []string) (requests RequestKinds) {
	for _, verb := range verbs {
		if requests |= operations[strings.ToUpper(verb)]; verb == "*" {
			return anyRequest
		}
	}
	return requests
}

func (m webhook) isForAny(resources []string) bool {
	return slices.ContainsFunc(m.resources, func(r string) bool { return slices.Contains(resources, r) })
}

// source says for a trace what m is.
func (m webhook) source() string {
	if m.inYAML {
		return "configuration"
	}
	return "marker"
}

// step says in a trace what m registers.
func (m webhook) step() finding.Step {
	note := "this " + m.source() + " registers a validating webhook"
	if m.mutating {
		note = "this " + m.source() + " registers a mutating webhook"
	}
	if m.verbs.Has(updates) {
		note += " that gets updates"
	} else if m.verbs.Has(Create) {
		note += " that gets creates and no updates"
	}
	return finding.Step{Pos: m.at, Note: note}
}
