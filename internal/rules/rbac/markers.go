package rbac

import (
	"bytes"
	"go/token"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/marker"
	"github.com/ctrlvet/ctrlvet/internal/patch"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// A noted marker is what the project phase keeps of one.
type noted struct {
	At project.Span
	// Rule is what the marker is meant to grant. If it is flawed, the finding is at the marker and not at the calls.
	Rule       manifest.Rule
	Flawed     bool
	Flaw       flaw // zero if controller-gen rejects the marker, and so reports it itself
	Namespaced bool
	Special    bool         // it goes to a role of another name
	Resources  []patch.Edit // where each is spelt
	AddVerb    patch.Edit   // New is the separator
	Lead       string       // a line break, and the text up to the plus as the file spells it
}

var markerSurvey = &analysis.Analyzer{
	Name: "ctrlvetrbacmarkers", Doc: "note the RBAC markers", RunDespiteErrors: true, ResultType: reflect.TypeFor[[]noted](),
	Run: func(pass *analysis.Pass) (any, error) {
		var markers []noted
		for _, file := range pass.Files {
			for _, use := range marker.Find(file, marker.RBAC) {
				n := note(pass, use)
				if n.Flawed {
					n.Flaw = flawOf(pass, file, use)
				}
				markers = append(markers, n)
			}
		}
		return markers, nil
	},
}

type extent struct{ pos, end token.Pos }

func (e extent) Pos() token.Pos { return e.pos }
func (e extent) End() token.Pos { return e.end }

func note(pass *analysis.Pass, use marker.Use) noted {
	n := noted{
		At: project.SpanOf(pass.Fset, extent{use.Pos, use.End}), Rule: meaning(use), Flawed: !use.Counts() || len(marker.Flaws(use)) > 0,
		Namespaced: use.Value("namespace") != "", Special: use.Value("roleName") != "",
	}
	n.Rule.Position = manifest.Position{File: n.At.File, Line: n.At.Line, Column: n.At.Column}
	src, _ := pass.ReadFile(n.At.File) // without the text, there is no fix
	if n.Flawed || len(src) < n.At.End {
		return n
	}
	file := pass.Fset.File(use.Pos)
	lead, _, _ := bytes.Cut(src[n.At.Start:], []byte("+"))
	n.Lead = "\n" + string(lead)
	if resources := use.Argument("resources"); resources != nil {
		for _, item := range resources.Items {
			n.Resources = append(n.Resources, patch.Edit{Start: file.Offset(item.Pos), End: file.Offset(item.End), New: item.Text})
		}
	}
	pos, separator := use.Argument("verbs").Adding("")
	n.AddVerb = patch.Edit{Start: file.Offset(pos), End: file.Offset(pos), New: separator}
	return n
}

// meaning returns the rule that a marker would give if it had no flaw.
func meaning(use marker.Use) manifest.Rule {
	values := func(name string) []string {
		if use.Err != nil {
			return use.Options("kubebuilder:rbac")[name]
		}
		items := use.Values(name)
		for _, flaw := range marker.Flaws(use) {
			if flaw.Argument == name {
				items = slices.DeleteFunc(items, func(item string) bool { return item == flaw.Text })
				if items = append(items, flaw.Meant...); flaw.Meant == nil {
					first, _, _ := strings.Cut(flaw.Text, " ")
					items = append(items, strings.Trim(first, "'"))
				}
			}
		}
		return items
	}
	return manifest.Rule{Groups: values("groups"), Resources: values("resources"), Verbs: values("verbs"), ResourceNames: values("resourceNames")}
}

func isGranted(wanted manifest.Rule, granted []manifest.Rule) bool {
	for _, group := range wanted.Groups {
		for _, resource := range wanted.Resources {
			for _, verb := range wanted.Verbs {
				if !slices.ContainsFunc(granted, func(r manifest.Rule) bool { return r.Allows(verb, group, resource) }) {
					return false
				}
			}
		}
	}
	return true
}
