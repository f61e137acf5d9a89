package workspace_test

import (
	"fmt"
	"go/ast"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/config"
	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/patch"
	"github.com/ctrlvet/ctrlvet/internal/paths"
	"github.com/ctrlvet/ctrlvet/internal/project"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
	"github.com/ctrlvet/ctrlvet/internal/suite"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
	"github.com/ctrlvet/ctrlvet/internal/workspace"
)

// The toy rule reports each string "need X" in a binary, unless a role or a comment "// grant X" anywhere has the name X.
// Its fix adds such a comment at the comment "// grants", or else changes the string.
var toyRule = &finding.Rule{Name: "rbac", Surveys: []*analysis.Analyzer{toySurvey}, Join: joinToy}

type note struct {
	text string
	at   project.Span
}

var toySurvey = &analysis.Analyzer{
	Name: "toysurvey", Doc: "note strings and comments", RunDespiteErrors: true, ResultType: reflect.TypeFor[[]note](),
	Run: func(pass *analysis.Pass) (any, error) {
		var notes []note
		for _, file := range pass.Files {
			for _, literal := range edit.Find[*ast.BasicLit](file) {
				notes = append(notes, note{strings.Trim(literal.Value, `"`), project.SpanOf(pass.Fset, literal)})
			}
			for _, group := range file.Comments {
				notes = append(notes, note{strings.TrimSpace(group.Text()), project.SpanOf(pass.Fset, group)})
			}
		}
		return notes, nil
	},
}

func joinToy(p *project.Project) (found []finding.Conclusion) {
	notes := map[string]project.Span{}
	for _, role := range p.Manifests.Roles {
		notes["grant "+role.Name] = project.Span{}
	}
	for _, pkg := range p.Packages {
		for _, n := range project.Noted[[]note](pkg, toySurvey) {
			notes[n.text] = n.at
		}
	}
	for _, binary := range p.Binaries {
		for _, pkg := range binary.Packages {
			for _, n := range project.Noted[[]note](pkg, toySurvey) {
				name, isNeed := strings.CutPrefix(n.text, "need ")
				if _, granted := notes["grant "+name]; !isNeed || granted {
					continue
				}
				c := finding.Conclusion{At: n.at, Message: "lacks " + name}
				if at, ok := notes["grants"]; ok {
					edits := []patch.Edit{{Start: at.End, End: at.End, New: "\n\n// grant " + name}}
					c.CommentFix = &rewrite.CommentFix{Description: "Grant it", File: at.File, Edits: edits}
				} else {
					c.CodeFix = &finding.CodeFix{At: n.at, Fixer: func(w *rewrite.Rewriter, at ast.Node) (string, error) {
						return "Do without", w.Replace(at.(ast.Expr), edit.Splice{From: at.Pos(), To: at.End(), Text: `""`})
					}}
				}
				found = append(found, c)
			}
		}
	}
	return found
}

const toyProject = `
-- go.mod --
module example.com/m

go 1.26

require k8s.io/api v0.0.0

replace k8s.io/api => ./api
-- api/go.mod --
module k8s.io/api
-- api/core/v1/types.go --
package v1

type Pod struct{}
-- cmd/main.go --
package main

import "example.com/m/lib"

func main() { lib.Run() }
-- lib/lib.go --
package lib

import v1 "k8s.io/api/core/v1"

var _ v1.Pod

func Run() {
	println("need pods")
	println("need nodes")
	println("need secrets")
	println("need jobs") //lint:ignore rbac a test
	println("need nodes") //lint:ignore rbac a test
}
-- lib/lib_test.go --
package lib

// grant pods

var _ = "need tests"
-- markers/markers.go --
package markers

// grant nodes
-- unused/unused.go --
package unused

var _ = "need nothing" //lint:ignore rbac for another module's binary
-- config/role.yaml --
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: secrets}
rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]
-- other/go.mod --
module example.com/other
-- other/role.yaml --
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: pods}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
`

func TestProjectPhase(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	const pods = "lib/lib.go:8 lacks pods (rbac), fixed in lib/lib.go"
	grants := map[string]string{"markers/place.go": "package markers\n\n// grants\n"}
	for name, test := range map[string]struct {
		args     string
		hook     bool
		settings config.Settings
		files    map[string]string
		want     []string
	}{
		"whole":                      {args: "./...", want: []string{pods}},
		"a package, in its project":  {args: "./lib", want: []string{pods}},
		"another package":            {args: "./markers"},
		"another file":               {args: "markers/markers.go"},
		"another file, in a hook":    {args: "markers/markers.go", hook: true, want: []string{pods}},
		"a manifest":                 {args: "config/role.yaml", want: []string{pods}},
		"a manifest in capitals":     {args: "config/EMPTY.YML", files: map[string]string{"config/EMPTY.YML": "# none\n"}, want: []string{pods}},
		"a fix in another package":   {args: "./...", files: grants, want: []string{"lib/lib.go:8 lacks pods (rbac), fixed in markers/place.go"}},
		"a fix outside what's asked": {args: "./lib", files: grants, want: []string{"lib/lib.go:8 lacks pods (rbac), not fixed"}},
		"a fix in a generated file": {
			args: "./...", files: map[string]string{"markers/place.go": "// Code generated by a test. DO NOT EDIT.\n\npackage markers\n\n// grants\n"},
			want: []string{"lib/lib.go:8 lacks pods (rbac), not fixed"},
		},
		"unused ignores": {
			args: "./...", settings: config.Settings{UnusedIgnores: new(true)},
			want: []string{pods, `lib/lib.go:12 "rbac" in this ignore comment silences nothing; remove it (ctrlvet), not fixed`},
		},
		"a broken package still grants": {args: "./lib", files: map[string]string{"markers/broken.go": "package markers\n\nvar _ int = nil\n"}, want: []string{pods}},
		"a broken test":                 {args: "./lib", files: map[string]string{"lib/broken_test.go": "package lib\n\nvar _ int = nil\n"}, want: []string{pods, "example.com/m/lib [example.com/m/lib.test] fails"}},
		"a broken binary":               {args: "./lib", files: map[string]string{"cmd/broken.go": "package main\n\nvar _ int = nil\n"}, want: []string{"cmd is skipped: example.com/m/cmd does not compile"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := testmodule.Extract(t, toyProject)
			for name, content := range test.files {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if got := checkToy(t, workspace.Request{Dir: dir, Args: strings.Fields(test.args), Hook: test.hook}, test.settings); !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func checkToy(t *testing.T, request workspace.Request, given config.Settings) (lines []string) {
	settings, err := suite.Open(given)
	if err != nil {
		t.Fatal(err)
	}
	rules := []*finding.Rule{toyRule}
	request.Tests, request.Joiner = true, finding.NewJoiner(rules, settings)
	request.Tags, request.Excludes = func(string) (string, error) { return "", nil }, func(string) bool { return false }
	code, err := workspace.Open(request)
	if err != nil {
		t.Fatal(err)
	}
	result, err := code.Check(t.Context(), finding.Analyzers(rules, settings), nil, func(workspace.Progress) {})
	if err != nil {
		t.Fatal(err)
	}
	short := func(path string) string { return filepath.ToSlash(paths.Relative(request.Dir, path)) }
	for _, f := range result.Findings {
		fix := "not fixed"
		if f.Fix != nil {
			fix = "fixed in " + short(f.Fix.File.Name)
		}
		lines = append(lines, fmt.Sprintf("%s:%d %s, %s", short(f.Start.Filename), f.Start.Line, f.Message, fix))
	}
	for _, f := range result.Failures {
		lines = append(lines, f.Package+" fails")
	}
	for _, o := range result.Omissions {
		if o.Cause != "" {
			lines = append(lines, short(o.Path)+" is skipped: "+o.Cause)
		}
	}
	return lines
}
