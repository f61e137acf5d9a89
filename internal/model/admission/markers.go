package admission

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/gobuffalo/flect"
	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/firstparty"
)

// A marker is a +kubebuilder:webhook comment.
type marker struct {
	pos       token.Pos
	mutating  bool
	path      string
	resources []string
	verbs     Cases
}

var (
	markerLine = regexp.MustCompile(`^//\s*\+kubebuilder:(\w+):(.*)`)
	// A comma ends a value, unless it is in braces, quotes or backquotes.
	markerOption = regexp.MustCompile(`(\w+)=((?:\{[^}]*\}|"[^"]*"|\x60[^\x60]*\x60|[^,])*)`)
)

// optionsOf returns the values of each option of a kubebuilder marker with the given name, or nil for any other comment.
func optionsOf(comment *ast.Comment, name string) map[string][]string {
	if !strings.Contains(comment.Text, "+kubebuilder:"+name) {
		return nil
	}
	line := markerLine.FindStringSubmatch(comment.Text)
	if line == nil || line[1] != name {
		return nil
	}
	options := map[string][]string{}
	for _, option := range markerOption.FindAllStringSubmatch(line[2], -1) {
		options[option[1]] = strings.FieldsFunc(option[2], func(r rune) bool { return strings.ContainsRune("{}\"`;, \t\r", r) })
	}
	return options
}

func parseMarker(comment *ast.Comment) (m marker, ok bool) {
	options := optionsOf(comment, "webhook")
	m = marker{
		pos: comment.Pos(), mutating: slices.Contains(options["mutating"], "true"),
		path: strings.Join(options["path"], ""), resources: options["resources"],
	}
	for _, verb := range options["verbs"] {
		if m.verbs |= operations[strings.ToUpper(verb)]; verb == "*" {
			m.verbs = anyCase
		}
	}
	return m, options != nil
}

// note says for a trace what a mutating marker registers.
func (m marker) note() string {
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
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if path := optionsOf(comment, "resource")["path"]; len(path) == 1 {
					if kind := typeAfter(pass.TypesInfo, file, comment); kind != nil {
						pass.ExportObjectFact(kind, &resourceName{path[0]})
					}
				}
			}
		}
	}
}

// typeAfter returns the type whose declaration follows a comment, or nil.
func typeAfter(info *types.Info, file *ast.File, comment *ast.Comment) types.Object {
	i := slices.IndexFunc(file.Decls, func(decl ast.Decl) bool { return decl.End() > comment.End() })
	if i < 0 {
		return nil
	}
	if decl, ok := file.Decls[i].(*ast.GenDecl); ok && decl.Tok == token.TYPE {
		if j := slices.IndexFunc(decl.Specs, func(spec ast.Spec) bool { return spec.Pos() > comment.End() }); j >= 0 {
			return info.Defs[decl.Specs[j].(*ast.TypeSpec).Name]
		}
	}
	return nil
}

// resourceOf returns the name under which the server serves a kind, as controller-gen works it out.
func resourceOf(pass *analysis.Pass, kind *types.TypeName) string {
	if name := new(resourceName); pass.ImportObjectFact(kind, name) {
		return name.Plural
	}
	return strings.ToLower(flect.Pluralize(kind.Name()))
}
