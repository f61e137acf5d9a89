// Package serving says which paths a package serves to the API server, what their handlers do, and what its webhook markers say.
//
//	// +kubebuilder:webhook:path=/mutate--v1-pod,mutating=true,…
//
//	ctrl.NewWebhookManagedBy(mgr, &corev1.Pod{}).WithDefaulter(d).Complete()
//
// This has a [Hook] and two of [Endpoint]: /mutate--v1-pod, with the [Conduct] of d's Default method, and /validate--v1-pod,
// which is not served. [Routes] pairs the hooks of markers and manifests with endpoints. All of it is plain data.
package serving

import (
	"go/ast"
	"go/token"
	"reflect"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/engine/summary"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/firstparty"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/marker"
	"github.com/ctrlvet/ctrlvet/internal/model/kinds"
)

// Analyzer yields a package's [Survey].
var Analyzer = &analysis.Analyzer{
	Name:       "ctrlvetserving",
	Doc:        "note the webhooks that a package configures and serves",
	Run:        run,
	Requires:   []*analysis.Analyzer{engine.Analyzer, kinds.Analyzer},
	ResultType: reflect.TypeFor[Survey](),
	FactTypes:  []analysis.Fact{new(Conduct)},
}

// A Survey holds what a package, without its tests, has of webhooks.
type Survey struct {
	Hooks     []*Hook
	Endpoints []*Endpoint
	// Spelt holds the paths among its string literals, and Open the starts of paths that it serves without spelling them.
	Spelt, Open []string
	// HasDryRunClient is set if it makes a client whose writes are never stored.
	HasDryRunClient bool
}

type surveyor struct {
	Survey
	pass     *analysis.Pass
	kinds    kinds.Catalog
	conducts *summary.Table[*program.Func, *Conduct]
}

func run(pass *analysis.Pass) (any, error) {
	if !firstparty.IsChecked(pass) {
		return Survey{}, nil
	}
	s := &surveyor{pass: pass, kinds: pass.ResultOf[kinds.Analyzer].(kinds.Catalog)}
	s.conducts = summary.NewTable(s.study, &Conduct{})
	// Package.Each keeps the failures, and every rule's own call of engine.Check reports them.
	engine.Check(&finding.Pass{Pass: pass}, func(pkg *program.Package) {
		pkg.Each(func(f *program.Func) {
			if pkg.InTestFile(f.Syntax().Pos()) {
				return
			}
			for _, c := range f.Calls() {
				s.noteBuilder(c)
				s.noteRegister(c)
				s.HasDryRunClient = s.HasDryRunClient || kube.IsDryRun(c.Callee)
			}
			if fn := f.Object(); fn != nil && fn.Exported() && !reflect.ValueOf(*s.conducts.Of(f)).IsZero() {
				summary.Export(pass, fn, s.conducts.Of(f))
			}
		})
	})
	for _, file := range pass.Files {
		if !strings.HasSuffix(pass.Fset.File(file.FileStart).Name(), "_test.go") {
			s.noteFile(file)
		}
	}
	return s.Survey, nil
}

func (s *surveyor) noteFile(file *ast.File) {
	for _, use := range marker.Find(file, marker.Webhook) {
		if use.Counts() && use.Value("path") != "" {
			s.Hooks = append(s.Hooks, hookOfMarker(s.pass.Fset, use))
		}
	}
	generated := finding.IsGenerated(file)
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.BasicLit:
			if node.Kind == token.STRING && strings.HasPrefix(node.Value[1:], "/") {
				path, _ := strconv.Unquote(node.Value)
				s.Spelt = append(s.Spelt, path)
			}
		case *ast.CallExpr:
			if generated { // the engine has no bodies for it
				s.noteUnseen(node)
			}
		}
	}
}
