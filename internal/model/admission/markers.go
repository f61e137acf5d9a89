package admission

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gobuffalo/flect"
	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/firstparty"
	"github.com/ctrlvet/ctrlvet/internal/marker"
)

// A webhook is what a +kubebuilder:webhook marker says.
type webhook struct {
	pos       token.Pos
	mutating  bool
	path      string
	resources []string
	verbs     RequestKinds
}

func parseWebhook(m marker.Marker) (hook webhook, ok bool) {
	options := m.Options("kubebuilder:webhook")
	hook = webhook{pos: m.Pos, mutating: slices.Contains(options["mutating"], "true"), path: strings.Join(options["path"], ""), resources: options["resources"]}
	for _, verb := range options["verbs"] {
		if hook.verbs |= operations[strings.ToUpper(verb)]; verb == "*" {
			hook.verbs = anyRequest
		}
	}
	return hook, options != nil
}

// note says for a trace what a mutating marker registers.
func (m webhook) note() string {
	const registers = "this marker registers a mutating webhook"
	switch {
	case m.verbs.Has(updates):
		return registers + " that gets updates"
	case m.verbs.Has(Create):
		return registers + " that gets creates and no updates"
	}
	return registers
}

// A resourceName is on a kind whose +kubebuilder:resource marker gives its plural.
type resourceName struct{ Plural string }

func (*resourceName) AFact()           {}
func (r *resourceName) String() string { return "resource " + r.Plural }

func exportResourceNames(pass *analysis.Pass) {
	if !firstparty.IsChecked(pass) {
		return
	}
	for _, file := range pass.Files {
		for _, m := range marker.Read(file) {
			if path := m.Options("kubebuilder:resource")["path"]; len(path) == 1 && m.OfType != nil {
				pass.ExportObjectFact(pass.TypesInfo.Defs[m.OfType.Name], &resourceName{path[0]})
			}
		}
	}
}

// resourceOf returns the name under which the server serves a kind, as controller-gen works it out.
func resourceOf(pass *analysis.Pass, kind *types.TypeName) string {
	if name := new(resourceName); pass.ImportObjectFact(kind, name) {
		return name.Plural
	}
	return strings.ToLower(flect.Pluralize(kind.Name()))
}
