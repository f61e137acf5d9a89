package effect

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine/summary"
	"github.com/ctrlvet/ctrlvet/internal/firstparty"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Analyzer computes a [Package] and exports the summaries of its functions.
var Analyzer = &analysis.Analyzer{
	Name:       "ctrlveteffect",
	Doc:        "find out what first-party functions read, change and do",
	Run:        run,
	ResultType: reflect.TypeFor[*Package](),
	FactTypes:  []analysis.Fact{new(callEffect)},
}

// A Package knows the effects of the first-party functions that one package can call. It serves one caller at a time.
type Package struct {
	info      *types.Info
	decls     map[*types.Func]*ast.FuncDecl
	summaries *summary.Table[*types.Func, *callEffect]
	imported  map[*types.Func]*callEffect
	funcs     map[ast.Decl]*Func
}

func newPackage(info *types.Info, files []*ast.File) *Package {
	p := &Package{info: info, decls: map[*types.Func]*ast.FuncDecl{}, imported: map[*types.Func]*callEffect{}, funcs: map[ast.Decl]*Func{}}
	p.summaries = summary.NewTable(p.summarise, unknownCall)
	for _, file := range files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil {
				if fn, ok := info.Defs[decl.Name].(*types.Func); ok {
					p.decls[fn] = decl
				}
			}
		}
	}
	return p
}

func run(pass *analysis.Pass) (any, error) {
	if !firstparty.IsChecked(pass) {
		return newPackage(pass.TypesInfo, nil), nil
	}
	p := newPackage(pass.TypesInfo, pass.Files)
	// A driver may withdraw its facts once this analyzer returns.
	for _, obj := range pass.TypesInfo.Uses {
		if fn, ok := obj.(*types.Func); ok && p.imported[fn.Origin()] == nil {
			if fact := new(callEffect); summary.Import(pass, fn.Origin(), fact) {
				p.imported[fn.Origin()] = fact
			}
		}
	}
	for fn := range p.decls {
		// A caller takes a function with no fact for unknown code.
		if fn.Exported() && !isCopier(fn) && p.summaryOf(fn).Side&kube.Unknown == 0 {
			summary.Export(pass, fn, p.summaryOf(fn))
		}
	}
	return p, nil
}

// Func returns the means to ask about the code of a top-level declaration.
func (p *Package) Func(decl ast.Decl) *Func {
	if p.funcs[decl] == nil {
		p.funcs[decl] = p.walk(decl, false).Func
	}
	return p.funcs[decl]
}

func (p *Package) walk(decl ast.Decl, hasty bool) *walker {
	f := &Func{pkg: p, decl: decl, aliases: map[*types.Var][]alias{}, resolved: map[Location][]Location{}}
	w := &walker{Func: f, info: p.info, hasty: hasty}
	if fn, ok := decl.(*ast.FuncDecl); ok {
		sig := p.info.Defs[fn.Name].(*types.Func).Signature()
		w.results = sig.Results()
		if !hasty { // a caller knows what its arguments share
			f.aliasParameters(sig)
		}
		w.walk(fn.Body)
	} else {
		w.walk(decl)
	}
	if !hasty || !w.sawUnknown {
		slices.SortStableFunc(f.accesses, func(a, b access) int { return int(a.node.Pos() - b.node.Pos()) })
		f.closeAliases()
	}
	return w
}

// A callee is what is known of the code that a call runs: a request, a summary or the conduct of a library.
type callee struct {
	kube.Conduct
	api     kube.Call
	summary *callEffect
}

func (c callee) runsFunctions() bool { return c.summary == nil && c.Side&kube.Unknown == 0 }

func (c callee) onlyComputes() bool {
	return c.Side == 0 && c.api.Verb == 0 && (c.Action == kube.Reads || c.summary != nil && len(c.summary.Writes)+len(c.summary.Sent) == 0)
}

// identify works out the callee that obj names. value is the type of the called expression.
func (p *Package) identify(obj types.Object, sig *types.Signature, recv, value types.Type) callee {
	if kube.Is(value, "context", "CancelFunc") {
		return callee{Conduct: kube.Conduct{Effect: kube.Effect{Action: kube.Reads}, Side: kube.Syncs}}
	}
	// The name of a field or a local says nothing of the function in it.
	if v, ok := obj.(*types.Var); obj == nil || sig == nil || ok && v.Kind() != types.PackageVar {
		return callee{Conduct: kube.Conduct{Side: kube.Unknown}}
	}
	if s := p.summaryOf(obj); s != nil {
		return callee{Conduct: kube.Conduct{Side: s.Side}, summary: s}
	}
	if api, ok := kube.Classify(obj, sig, recv); ok && !api.Subresource && api.Verb != kube.Apply { // the types of those do not tell which kind they write
		return callee{api: api}
	}
	if kube.IsConflictRetry(obj) {
		return callee{Conduct: kube.Conduct{Effect: kube.Effect{Action: kube.Reads}}}
	}
	return callee{Conduct: kube.ConductOf(obj, sig, recv)}
}

// isCopier reports whether fn is a DeepCopy method. It starts with a shallow copy, so its body seems to share.
func isCopier(fn *types.Func) bool {
	recv := fn.Signature().Recv()
	if recv == nil {
		return false
	}
	effect, _ := kube.Accessor(fn, fn.Signature(), recv.Type())
	return effect.Action == kube.DeepCopies || effect.Action == kube.DeepCopiesInto
}
