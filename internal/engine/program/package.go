package program

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/summary"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/firstparty"
)

// summarised marks a first-party package. One that imports nothing of Kubernetes counts too:
// it can change an object's maps, or get a kind by way of any other module.
type summarised struct{ Plain bool }

func (*summarised) AFact()         {}
func (*summarised) String() string { return "summarised" }

// setAside marks a function that has no summary because it passed maxPlainSteps.
type setAside struct{}

func (*setAside) AFact()         {}
func (*setAside) String() string { return "set aside" }

// A Package holds the functions of one package. It has no functions if the package is a dependency.
type Package struct {
	Types *types.Package
	Info  *types.Info
	Fset  *token.FileSet
	Files []*ast.File
	// Funcs lists the functions with a body, outside generated files. Each is followed by its closures.
	Funcs []*Func
	// Initializer computes the package's variables. It is no Func, but the literals in it are.
	Initializer *ir.Function
	Memos       Memos

	mu          sync.Mutex // rules run in parallel, and queries fill caches
	pass        *analysis.Pass
	module      string
	isPlain     bool
	ownImports  []*types.Package
	funcs       map[*ir.Function]*Func
	declared    map[*types.Func]*Func
	failures    []finding.Failure
	testSupport map[*token.File]bool
	hooks       Hooks
	summaries   *summary.Table[*Func, Summary]
	indirect    indirection
}

// IsOwn reports whether a package is of the same project as p: its path lies in the module of p, as that of
// a separate module for the API types mostly does, or p imports it from first-party code.
func (p *Package) IsOwn(other *types.Package) bool {
	return strings.HasPrefix(other.Path()+"/", p.module+"/") || slices.Contains(p.ownImports, other)
}

// Use gives work the package to itself, if it has any functions, and returns those that could not be checked.
func (p *Package) Use(work func()) []finding.Failure {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.Funcs) > 0 {
		work()
	}
	return slices.Clone(p.failures)
}

// FactTypes lists the facts that [Load] uses besides summaries.
func FactTypes() []analysis.Fact {
	return []analysis.Fact{new(summarised), new(setAside), new(partlyHidden), new(supportsTests), new(exits)}
}

// Each visits the functions and closures. A panic costs only the function that
// it happens in, and is reported as a failure to check it.
func (p *Package) Each(visit func(*Func)) {
	for _, f := range p.Funcs {
		f.protect(func() { visit(f) })
	}
}

// PosOf returns where pos is.
func (p *Package) PosOf(pos token.Pos) finding.SourcePos { return finding.PosOf(p.Fset, pos) }

// TopAt returns the top-level function that holds pos, or nil.
func (p *Package) TopAt(pos token.Pos) *Func {
	for i := 0; i < len(p.Funcs); i += len(p.Funcs[i].Group()) {
		if syntax := p.Funcs[i].Syntax(); syntax.Pos() <= pos && pos < syntax.End() {
			return p.Funcs[i]
		}
	}
	return nil
}

// FuncOf returns the function of this package that declares obj, or nil.
func (p *Package) FuncOf(obj types.Object) *Func {
	if fn, ok := obj.(*types.Func); ok {
		return p.declared[fn.Origin()]
	}
	return nil
}

// Load builds the IR of the package of a pass, summarises its functions and exports the summaries as facts.
func Load(pass *analysis.Pass, hooks Hooks) *Package {
	p := &Package{
		Types: pass.Pkg, Info: pass.TypesInfo, Fset: pass.Fset, Files: pass.Files, pass: pass, hooks: hooks,
		funcs: map[*ir.Function]*Func{}, declared: map[*types.Func]*Func{}, summaries: summary.NewTable((*Func).summarise, nil),
	}
	if !firstparty.IsChecked(pass) {
		return p
	}
	p.ownImports = slices.DeleteFunc(slices.Clone(pass.Pkg.Imports()), func(imported *types.Package) bool {
		return !pass.ImportPackageFact(imported, new(summarised))
	})
	p.isPlain = isPlain(pass)
	pass.ExportPackageFact(&summarised{p.isPlain})
	p.module = pass.Module.Path
	failures := finding.Protect(pass.Files[0].Package, "package "+pass.Pkg.Name(), p.build)
	p.failures = append(p.failures, failures...)
	// A driver may withdraw its facts once this analyzer returns, so every call is resolved now.
	p.Each(func(f *Func) { f.summary() })
	p.findUses()
	p.exportFacts()
	return p
}

func (p *Package) build() {
	p.findTestSupport()
	whole := ir.NewProgram(p.Fset, ir.BuildSerially|ir.BareInits)
	whole.SetNoReturn(p.findExits())
	p.declareImports(whole)
	files := make([]*ast.File, len(p.Files))
	for i, file := range p.Files {
		files[i] = p.withoutUncheckedBodies(file)
	}
	built := whole.CreatePackage(p.Types, files, p.Info, false)
	built.Build()

	for _, fn := range built.Functions {
		if fn.Syntax() != nil && len(fn.Blocks) > 0 {
			p.add(fn, nil)
		}
	}
	// Literals in the initialisers of variables capture nothing, so each stands alone.
	p.Initializer = built.Func("init")
	for _, literal := range p.Initializer.AnonFuncs {
		if !p.tooLarge(literal.Syntax(), "a function literal") {
			p.add(literal, nil)
		}
	}
	p.indirect.findBindings(p)
}

// withoutUncheckedBodies returns a copy of file in which generated and oversized functions have no body.
func (p *Package) withoutUncheckedBodies(file *ast.File) *ast.File {
	generated := finding.IsGenerated(file)
	stripped := *file
	stripped.Decls = slices.Clone(file.Decls)
	for i, decl := range stripped.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil && (generated || p.tooLarge(fn, fn.Name.Name)) {
			header := *fn
			header.Body = nil
			stripped.Decls[i] = &header
		}
	}
	return &stripped
}

func (p *Package) add(fn *ir.Function, parent *Func) {
	f := &Func{IR: fn, Package: p, Parent: parent}
	f.blocks = slices.DeleteFunc(fn.DomPreorder(), func(block *ir.BasicBlock) bool { return block == fn.Recover })
	if parent == nil {
		f.group = &closureGroup{top: f}
	} else {
		f.group, f.Depth = parent.group, parent.Depth+1
	}
	f.group.members = append(f.group.members, f)
	p.Funcs, p.funcs[fn] = append(p.Funcs, f), f
	if obj := f.Object(); obj != nil {
		p.declared[obj] = f
	}
	for _, closure := range fn.AnonFuncs {
		p.add(closure, f)
	}
}

func (p *Package) exportFacts() {
	for _, f := range p.Funcs {
		if obj := f.Object(); obj != nil && obj.Exported() && f.summary() != nil {
			summary.Export(p.pass, obj, f.summary().Portable())
			f.exports = append(f.exports, obj)
		} else if obj != nil && f.group.isSetAside {
			summary.Export(p.pass, obj, new(setAside))
		}
	}
	for obj, target := range p.indirect.exported(p) {
		if s := p.SummaryOf(target); s != nil {
			fact := s.Portable()
			fact.Control().Bound = target.bound
			summary.Export(p.pass, obj, fact)
			if target.body != nil {
				target.body.exports = append(target.body.exports, obj)
			}
		}
	}
}
