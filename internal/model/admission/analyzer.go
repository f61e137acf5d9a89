package admission

import (
	"go/ast"
	"maps"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/engine/summary"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/model/kinds"
)

var analyzer = &analysis.Analyzer{
	Name:       "ctrlvetadmission",
	Doc:        "find admission handlers and what their answers depend on",
	Run:        run,
	Requires:   []*analysis.Analyzer{engine.Analyzer, kinds.Analyzer, manifest.Analyzer},
	ResultType: reflect.TypeFor[*handlerSet](),
	FactTypes:  []analysis.Fact{new(Summary)},
}

// Requires lists what a rule needs in order to call [Each].
var Requires = []*analysis.Analyzer{engine.Analyzer, analyzer}

// Each visits the handlers of the package of the pass, outside its tests.
func Each(pass *finding.Pass, visit func(*Handler)) {
	engine.Check(pass, func(pkg *program.Package) {
		pass.ResultOf[analyzer].(*handlerSet).each(pkg, func(h *Handler) {
			if h.eval.gaveUp != "" {
				pass.Fail(finding.Failure{Pos: h.Defect(), Function: h.Name(), Cause: h.eval.gaveUp})
			}
			visit(h)
		})
	})
}

func (s *handlerSet) each(pkg *program.Package, visit func(*Handler)) {
	pkg.Each(func(f *program.Func) {
		if h := s.handlers[f]; h != nil && h.eval != nil {
			visit(h)
		}
	})
}

// A handlerSet holds the handlers of a package and the summaries of its functions.
type handlerSet struct {
	pass      *analysis.Pass
	summaries *summary.Table[*program.Func, *Summary]
	handlers  map[*program.Func]*Handler
	stashed   map[memory.Path]Deps // by key: what the package puts in contexts
}

func run(pass *analysis.Pass) (any, error) {
	s := &handlerSet{pass, nil, map[*program.Func]*Handler{}, map[memory.Path]Deps{}}
	// Package.Each keeps the failures, and every rule's own call of engine.Check reports them.
	engine.Check(&finding.Pass{Pass: pass}, func(pkg *program.Package) {
		if pkg.Each(s.recognise); len(s.handlers) == 0 && !mayServeHandlers(pkg) {
			return
		}
		s.summariseAll(pkg)
		// A function may take an object from a context before another is known to put it there.
		if slices.ContainsFunc(slices.Collect(maps.Values(s.stashed)), func(d Deps) bool { return d.inputs().count() == 1 }) {
			s.summariseAll(pkg)
		}
		if len(s.handlers) > 0 {
			s.judge(pkg)
		}
		pkg.Each(func(f *program.Func) {
			if isExported(f) && s.summaryOf(f) != nil {
				summary.Export(pass, f.Object(), s.summaryOf(f).portable(s.handlers[f]))
			}
		})
	})
	return s, nil
}

// mayServeHandlers reports whether handlers elsewhere can call into a package. Only tests import a command, or a package together with its tests.
func mayServeHandlers(pkg *program.Package) bool {
	return pkg.Types.Name() != "main" && !slices.ContainsFunc(pkg.Files, func(file *ast.File) bool { return pkg.InTestFile(file.FileStart) })
}

func (s *handlerSet) summariseAll(pkg *program.Package) {
	s.summaries = summary.NewTable(s.summarise, nil)
	pkg.Each(func(f *program.Func) {
		if s.isHandler(f) || isExported(f) {
			s.summaryOf(f)
		}
	})
}

func isExported(f *program.Func) bool {
	return f.Object() != nil && f.Object().Exported() && !f.Package.InTestFile(f.Object().Pos())
}

func (s *handlerSet) isHandler(f *program.Func) bool { return s.handlers[f] != nil }

// summaryOf returns the summary of f. It is nil for a recursive call, which is thus one to unknown code.
func (s *handlerSet) summaryOf(f *program.Func) *Summary { return s.summaries.Of(f) }

func (s *handlerSet) summarise(f *program.Func) *Summary {
	e := evaluate(s, f)
	made := e.summarise()
	if h := s.handlers[f]; h != nil {
		h.eval, made.Judged = e, h.Kind == Responder
	}
	return made
}

// calleeOf returns the summary of the function that c runs, or nil.
func (s *handlerSet) calleeOf(c *program.Call) *Summary {
	callee := new(Summary)
	if c.Body != nil {
		callee = s.summaryOf(c.Body)
	} else if !summary.Import(s.pass, c.Target, callee) {
		return nil
	}
	if callee == nil || len(callee.Results) != c.Signature().Results().Len() {
		return nil
	}
	return callee
}

// portable returns the summary as a fact. h is the handler that it describes, or nil.
func (s *Summary) portable(h *Handler) *Summary {
	fact := *s
	fact.Judged, fact.Injections = s.Judged && h.Mutating, slices.Clone(s.Injections)
	for i := range fact.Injections {
		fact.Injections[i].site = nil
	}
	fact.Lookups, fact.Diffs = slices.Clone(s.Lookups), slices.Clone(s.Diffs)
	for i := range fact.Lookups {
		fact.Lookups[i].site, fact.Lookups[i].call, fact.Lookups[i].end = nil, nil, nil
	}
	for i := range fact.Diffs {
		fact.Diffs[i].site = nil
	}
	if h == nil {
		return &fact
	}
	// What the handler's own findings cover is left out.
	if fact.Bypass = (Bypass{}); h.Mutating {
		fact.Injections = nil
	}
	if h.Lookups != nil {
		fact.Lookups = nil
	}
	if h.RoundTrips != nil {
		fact.Diffs = nil
	}
	return &fact
}
