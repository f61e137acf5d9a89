// Package effect says what a piece of code changes, so that a fix can tell
// whether the code may run twice, or at another time.
//
// Package flow follows objects and may miss a change. This package errs the
// other way: what it cannot see is [Set.Unknown].
package effect

import (
	"go/ast"
	"go/types"
	"reflect"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
)

// Analyzer computes a [Package] and exports the summaries of its functions.
var Analyzer = &analysis.Analyzer{
	Name:       "ctrlveteffect",
	Doc:        "find out what first-party functions change",
	Run:        run,
	ResultType: reflect.TypeFor[*Package](),
	FactTypes:  []analysis.Fact{new(summary)},
}

// A summary is what a call to a function does.
type summary struct {
	Unknown bool
	Changes []int // counts a receiver as 0
}

func (*summary) AFact()         {}
func (*summary) String() string { return "effect" }

// A Package knows the effects of the first-party functions that one package can call.
type Package struct {
	info  *types.Info
	decls map[*types.Func]*ast.FuncDecl

	mu        sync.Mutex // rules run in parallel, and summaries are made on demand
	summaries map[*types.Func]*summary
}

func newPackage(info *types.Info, files []*ast.File) *Package {
	p := &Package{info: info, decls: map[*types.Func]*ast.FuncDecl{}, summaries: map[*types.Func]*summary{}}
	for _, file := range files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				if fn, ok := info.Defs[decl.Name].(*types.Func); ok {
					p.decls[fn] = decl
				}
			}
		}
	}
	return p
}

func run(pass *analysis.Pass) (any, error) {
	if !flow.IsFirstParty(pass) {
		return newPackage(pass.TypesInfo, nil), nil
	}
	p := newPackage(pass.TypesInfo, pass.Files)
	// A driver may withdraw its facts once this analyzer returns.
	for _, obj := range pass.TypesInfo.Uses {
		if fn, ok := obj.(*types.Func); ok && fn.Pkg() != nil && fn.Pkg() != pass.Pkg && p.summaries[fn.Origin()] == nil {
			if fact := new(summary); pass.ImportObjectFact(fn.Origin(), fact) {
				p.summaries[fn.Origin()] = fact
			}
		}
	}
	for fn := range p.decls {
		if fn.Exported() {
			pass.ExportObjectFact(fn, p.summaryOf(fn))
		}
	}
	return p, nil
}

// summaryOf returns the summary of a first-party function, or else nil.
func (p *Package) summaryOf(fn *types.Func) *summary {
	decl := p.decls[fn]
	if known := p.summaries[fn]; known != nil || decl == nil {
		return known
	}
	s := &summary{Unknown: true} // which is also what a recursive call finds
	p.summaries[fn] = s
	if decl.Body == nil {
		return s
	}
	set := p.Func(decl.Body).of(nil, decl.Body)
	s.Unknown = set.Unknown
	var params []*types.Var
	if recv := fn.Signature().Recv(); recv != nil {
		params = append(params, recv)
	}
	for param := range fn.Signature().Params().Variables() {
		params = append(params, param)
	}
	for i, param := range params {
		if set.Changes[param] && !s.Unknown {
			s.Changes = append(s.Changes, i)
		}
	}
	return s
}
