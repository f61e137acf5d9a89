package serving

import (
	"fmt"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/marker"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// A Hook is a webhook as a marker or a manifest configures it.
type Hook struct {
	manifest.Webhook
	Marker *Marker // nil for a manifest
}

// A Marker has what it takes to edit one.
type Marker struct {
	At        project.Span
	Arguments []marker.Argument // whose positions are offsets in the file
}

func hookOfMarker(fset *token.FileSet, use marker.Use) *Hook {
	m, base := &Marker{project.SpanOf(fset, span{use.Pos, use.End}), use.Arguments}, token.Pos(fset.File(use.Pos).Base())
	for i := range m.Arguments {
		a := &m.Arguments[i]
		a.Pos, a.End = a.Pos-base, a.End-base
		for j := range a.Items {
			a.Items[j].Pos, a.Items[j].End = a.Items[j].Pos-base, a.Items[j].End-base
		}
	}
	rule := manifest.WebhookRule{Groups: use.Values("groups"), Versions: use.Values("versions"), Resources: use.Values("resources")}
	for _, verb := range use.Values("verbs") {
		rule.Operations = append(rule.Operations, strings.ToUpper(verb))
	}
	return &Hook{manifest.Webhook{
		Position: manifest.Position(finding.PosOf(fset, use.Pos)), Name: use.Value("name"), Mutating: use.Value("mutating") == "true",
		Path: use.Value("path"), FailurePolicy: use.Value("failurePolicy"), SideEffects: use.Value("sideEffects"),
		Conditional: strings.Contains(use.Value("patch"), "matchConditions"), Rules: []manifest.WebhookRule{rule},
	}, m}
}

type span struct{ pos, end token.Pos }

func (s span) Pos() token.Pos { return s.pos }
func (s span) End() token.Pos { return s.end }

// String names the hook for a message that is reported at its marker, if it has one.
func (h *Hook) String() string {
	if h.Marker != nil {
		return "this webhook"
	}
	return fmt.Sprintf("the webhook %s in %s", h.Name, filepath.Base(h.File))
}

// Step returns the step of a trace that says what the hook does.
func (h *Hook) Step(does string) finding.Step {
	if h.Marker != nil {
		return finding.Step{Pos: finding.SourcePos(h.Position), Note: "this marker " + does}
	}
	return finding.Step{Pos: finding.SourcePos(h.Position), Note: "this webhook " + does}
}

// Has reports whether match is true of any rule.
func (h *Hook) Has(match func(manifest.WebhookRule) bool) bool {
	return slices.ContainsFunc(h.Rules, match)
}

// A Route is a path that the API server is told to call.
type Route struct {
	Path      string
	Hooks     []*Hook // those of markers first
	Endpoints []*Endpoint
}

// Routes returns the paths that markers and manifests name, each with the endpoints that match it.
func Routes(s Survey, manifests *manifest.Set) (routes []*Route) {
	hooks := slices.Clone(s.Hooks)
	if manifests != nil {
		for _, w := range manifests.Webhooks {
			hooks = append(hooks, &Hook{Webhook: *w})
		}
	}
	byPath := map[string]*Route{"": {}} // a hook with a URL has none
	for _, h := range hooks {
		if byPath[h.Path] == nil {
			byPath[h.Path] = &Route{Path: h.Path, Endpoints: slices.DeleteFunc(slices.Clone(s.Endpoints), func(e *Endpoint) bool { return !e.Matches(h.Path) })}
			routes = append(routes, byPath[h.Path])
		}
		byPath[h.Path].Hooks = append(byPath[h.Path].Hooks, h)
	}
	return routes
}

// Served returns the endpoints that answer.
func (r *Route) Served() []*Endpoint {
	return slices.DeleteFunc(slices.Clone(r.Endpoints), func(e *Endpoint) bool { return !e.Served })
}

// All reports whether match is true of every hook.
func (r *Route) All(match func(*Hook) bool) bool {
	return !slices.ContainsFunc(r.Hooks, func(h *Hook) bool { return !match(h) })
}

// InManifest reports whether a parsed manifest has the path.
func (r *Route) InManifest() bool { return r.Hooks[len(r.Hooks)-1].Marker == nil }

// Whole returns the surveys of a project as one. A package that does not compile may serve anything.
func Whole(p *project.Project) (all Survey) {
	for _, pkg := range p.Packages {
		s := project.Noted[Survey](pkg, Analyzer)
		all.Hooks, all.Endpoints = append(all.Hooks, s.Hooks...), append(all.Endpoints, s.Endpoints...)
		all.Spelt, all.Open = append(all.Spelt, s.Spelt...), append(all.Open, s.Open...)
		all.HasDryRunClient = all.HasDryRunClient || s.HasDryRunClient
		if pkg.Broken {
			all.Open = append(all.Open, "/")
		}
	}
	return all
}

// MayServe reports whether a path may be served in a way that the endpoints do not show.
func (s Survey) MayServe(path string) bool {
	return slices.Contains(s.Spelt, path) || slices.ContainsFunc(s.Open, func(start string) bool { return strings.HasPrefix(path, start) })
}
