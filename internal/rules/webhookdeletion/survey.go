package webhookdeletion

import (
	"go/ast"
	"reflect"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/admission"
)

var survey = &analysis.Analyzer{
	Name:       "ctrlvetblockades",
	Doc:        "note the handlers that need another object, and the kinds that get finalizers",
	Requires:   admission.Requires,
	ResultType: reflect.TypeFor[notes](),
	Run: func(analysed *analysis.Pass) (any, error) {
		pass := &finding.Pass{Pass: analysed} // whose failures the rule's own check reports
		n := notes{Finalizers: finalizersIn(pass)}
		eachBlockade(pass, func(_ ast.Node, b blockade) { n.Blockades = append(n.Blockades, b) })
		return n, nil
	},
}

type notes struct {
	Blockades  []blockade
	Finalizers finalizers
}

// finalizers holds, for each kind, a place that adds or removes one.
type finalizers map[string]finding.SourcePos

func finalizersIn(pass *finding.Pass) finalizers {
	found := finalizers{}
	engine.Check(pass, func(pkg *program.Package) {
		pkg.Each(func(f *program.Func) {
			if pkg.InTestCode(f.Syntax().Pos()) {
				return
			}
			for _, m := range memory.Mutations(f) {
				for _, changed := range m.Locations {
					object, field, _ := changed.Split()
					if !field.In(kube.Finalizers) || m.Empties || object.Type() == nil || kube.KindName(object.Type()) == "" {
						continue
					}
					if kind := kube.Name(kube.Named(object.Type())); found[kind].File == "" {
						found[kind] = pkg.PosOf(m.Instr.Pos())
					}
				}
			}
		})
	})
	return found
}
