package load

import (
	"cmp"
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/types"
	"maps"
	"regexp"
	"slices"

	"golang.org/x/tools/go/packages"
)

// visitUnit shows a package to the visitor.
func (p *Program) visitUnit(n *node) {
	// Imports come first, so that no syntax tree waits in memory.
	if imports := slices.Collect(maps.Values(n.imports)); p.isWarm {
		p.visit(imports...)
	} else {
		p.require(imports...) // their types will be needed, and can be loaded meanwhile
	}
	unit := p.newUnit(n)
	n.unit = unit
	p.compute(func() {
		if p.isCancelled() {
			return
		}
		p.readSources(unit)
		if p.cfg.Cache != nil {
			defer func() { n.digest = n.digestOf(unit.API[:]) }()
			if unit.Key = p.keyOf(n, unit); len(unit.Errors) == 0 && p.visitor.Recall != nil && p.visitor.Recall(unit) {
				n.recalled = true
				return
			}
		}
		if fromSource := p.loadUnit(n, unit); fromSource {
			n.result = unit.Types
		}
		if p.cfg.Cache != nil {
			unit.API = describeAPI(unit.Types, n.flaw)
		}
		if !p.isCancelled() {
			p.visitor.Visit(unit)
		}
	})
	if !p.keepSyntax {
		unit.Syntax, unit.TypesInfo, unit.Types = nil, nil, nil
	}
}

func (p *Program) newUnit(n *node) *Unit {
	pkg := *n.listed
	pkg.Fset, pkg.TypesSizes, pkg.CompiledGoFiles = p.fset, p.sizes, pkg.GoFiles
	pkg.Errors = slices.Clone(pkg.Errors)
	pkg.Imports = map[string]*packages.Package{}
	unit := &Unit{Package: &pkg, Root: n.root, Context: !n.asked, Imported: n.imported, FirstParty: isFirstParty(&pkg), program: p, node: n}
	unit.Primary = unit.FirstParty && !n.twin && (pkg.ForTest == "" || pkg.ForTest == pkg.PkgPath)
	if n.root {
		pkg.IgnoredFiles = slices.Concat(pkg.IgnoredFiles, unlistedTests(&pkg))
	}
	for _, path := range slices.Sorted(maps.Keys(n.imports)) {
		if imported := n.imports[path]; imported.full {
			pkg.Imports[path] = imported.unit.Package
		} else if reason := imported.absence(); reason != "" {
			unit.Missing = append(unit.Missing, MissingImport{path, reason})
		}
	}
	return unit
}

// loadUnit parses and type-checks a unit. The caller has a processor.
func (p *Program) loadUnit(n *node, unit *Unit) (fromSource bool) {
	p.parse(unit)
	usesC := slices.ContainsFunc(unit.Syntax, importsC)
	alone := p.isWarm && p.loadings.Add(1) <= int64(cmp.Or(p.cfg.MaxAlone, maxAlone)) && len(unit.Errors) == 0 && !usesC
	if alone {
		if p.checkAlone(n, unit) {
			return false
		}
		unit.Errors, unit.TypeErrors = nil, nil // export data would word some of them differently
	}
	p.idle(func() { p.requireImports(n, slices.Collect(maps.Values(n.imports))) })
	if len(unit.Errors) == 0 && usesC {
		p.translateCgo(n, unit)
	}
	wellFormed := len(unit.Errors) == 0
	if p.typeCheck(unit, n); wellFormed && n.flaw != "" {
		n.blameDependency(unit)
	}
	if unit.IllTyped = len(unit.Errors) > 0; unit.IllTyped {
		n.flaw = cmp.Or(n.flaw, unit.Errors[0].Error())
	}
	if alone && !p.isCancelled() {
		p.writeExports(slices.AppendSeq(unit.touched(), maps.Values(n.imports)))
	}
	return true
}

// Reload returns a twin of a visited or recalled unit that compiles, with syntax and types made anew
// from the same bytes. Its types are its own: those of other packages do not refer to them.
func (u *Unit) Reload() *Unit {
	pkg, twin := *u.Package, *u
	twin.Package = &pkg
	n := &node{listed: u.node.listed, imports: u.node.imports, root: u.node.root} // others may be loading the original
	u.program.compute(func() { u.program.loadUnit(n, &twin) })
	return &twin
}

// Dependency returns the unit of a package that this one leads to, by its import path, or nil if that is no unit.
func (u *Unit) Dependency(path string) *Unit {
	if n := u.nodeBelow(path); n != nil && n.full {
		return n.unit
	}
	return nil
}

// nodeBelow returns the variant of a package that the unit leads to.
func (u *Unit) nodeBelow(path string) *node {
	variants := u.program.variants[path]
	if len(variants) > 1 && u.below == nil {
		u.below = map[*node]bool{}
		u.node.collectBelow(u.below)
	}
	for _, n := range variants {
		if len(variants) == 1 || u.below[n] {
			return n
		}
	}
	return nil
}

func (n *node) collectBelow(below map[*node]bool) {
	for _, imported := range n.imports {
		if imported.aboveFull && !below[imported] {
			below[imported] = true
			imported.collectBelow(below)
		}
	}
}

// absence returns why the go command found no source for the package, or "".
func (n *node) absence() string {
	// go/packages may give a missing package the file that imports it, but no folder.
	if (len(n.listed.GoFiles) == 0 || n.listed.Dir == "") && len(n.listed.Errors) > 0 {
		return n.listed.Errors[0].Msg
	}
	return ""
}

func (p *Program) readSources(unit *Unit) {
	unit.Sources = map[string][]byte{}
	for _, name := range unit.CompiledGoFiles {
		if src, err := p.ReadFile(name); err != nil {
			unit.Errors = append(unit.Errors, packages.Error{Msg: err.Error(), Kind: packages.ParseError})
		} else {
			unit.Sources[name] = src
		}
	}
}

func (p *Program) parse(unit *Unit) {
	unit.Syntax = nil
	for _, name := range unit.CompiledGoFiles {
		src, ok := unit.Sources[name]
		if !ok {
			continue
		}
		file, err := parser.ParseFile(p.fset, name, src, parser.ParseComments|parser.SkipObjectResolution)
		if list, ok := errors.AsType[scanner.ErrorList](err); ok {
			for _, e := range list {
				unit.Errors = append(unit.Errors, packages.Error{Pos: e.Pos.String(), Msg: e.Msg, Kind: packages.ParseError})
			}
		}
		unit.Syntax = append(unit.Syntax, file)
	}
}

func (p *Program) typeCheck(unit *Unit, imports types.Importer) {
	unit.TypesInfo = &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		Scopes:       map[ast.Node]*types.Scope{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		FileVersions: map[*ast.File]string{},
	}
	// Type errors that follow from a syntax error would only bury it. A newer Go may be its cause.
	wellFormed := len(unit.Errors) == 0
	config := types.Config{Importer: imports, Sizes: p.sizes, Error: func(err error) {
		if e, ok := errors.AsType[types.Error](err); ok && (wellFormed || NewerGo(e.Msg) != "") {
			unit.TypeErrors = append(unit.TypeErrors, e)
			unit.Errors = append(unit.Errors, packages.Error{Pos: p.fset.Position(e.Pos).String(), Msg: e.Msg, Kind: packages.TypeError})
		}
	}}
	if unit.Module != nil {
		config.GoVersion = "go" + cmp.Or(unit.Module.GoVersion, "1.16") // the go command's default
	}
	unit.Types = types.NewPackage(unit.PkgPath, unit.Name)
	_ = types.NewChecker(&config, p.fset, unit.Types, unit.TypesInfo).Files(unit.Syntax) // Error has seen them all
}

var requiresNewerGo = regexp.MustCompile(`^(?:package|file) requires newer Go version (go[\d.]+)`)

// NewerGo returns the version, such as go1.27, that an error of the type checker says it is too old for, or "".
func NewerGo(message string) string {
	if match := requiresNewerGo.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}

// Import implements [types.Importer] for the files of n.
func (n *node) Import(path string) (*types.Package, error) {
	imported := n.imports[path]
	switch {
	case path == "unsafe":
		return types.Unsafe, nil
	case imported == nil:
		return nil, errors.New("import cycle or invalid import path")
	case imported.absence() != "":
		return nil, errors.New(imported.absence())
	case imported.result == nil:
		return nil, context.Canceled
	}
	return imported.result, nil
}
