package load

import (
	"cmp"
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

// loadUnit type-checks a package in full and visits it.
func (p *Program) loadUnit(n *node) {
	// Imports come first, so that no syntax tree waits in memory.
	p.requireImports(n, slices.Collect(maps.Values(n.imports)))

	pkg := *n.listed
	pkg.Fset, pkg.TypesSizes, pkg.CompiledGoFiles = p.fset, p.sizes, pkg.GoFiles
	pkg.Errors = slices.Clone(pkg.Errors)
	pkg.Imports = map[string]*packages.Package{}
	unit := &Unit{Package: &pkg, Root: n.root, Context: !n.asked, FirstParty: isFirstParty(&pkg), program: p, node: n}
	unit.Primary = unit.FirstParty && !n.twin && (pkg.ForTest == "" || pkg.ForTest == pkg.PkgPath)
	if n.root {
		pkg.IgnoredFiles = slices.Concat(pkg.IgnoredFiles, unlistedTests(&pkg))
	}
	for _, path := range slices.Sorted(maps.Keys(n.imports)) {
		if imported := n.imports[path]; imported.full {
			pkg.Imports[path] = imported.result
		} else if reason := imported.absence(); reason != "" {
			unit.Missing = append(unit.Missing, MissingImport{path, reason})
		}
	}
	n.result = &pkg

	p.compute(func() {
		p.parse(unit, p.ReadFile)
		if len(pkg.Errors) == 0 && slices.ContainsFunc(pkg.Syntax, importsC) {
			p.translateCgo(n, unit)
		}
		p.typeCheck(n, unit)
		if pkg.IllTyped = len(pkg.Errors) > 0; pkg.IllTyped {
			n.flaw = cmp.Or(n.flaw, pkg.Errors[0].Error())
		}
		p.visit(unit)
	})
	if !p.keepSyntax {
		pkg.Syntax, pkg.TypesInfo = nil, nil
	}
}

// Reload returns a twin of a visited unit, with syntax and types made anew from the same bytes.
// Its types are its own: those of other packages still refer to the first ones.
func (u *Unit) Reload() *Unit {
	pkg, twin := *u.Package, *u
	twin.Package = &pkg
	u.program.parse(&twin, u.ReadFile)
	u.program.typeCheck(u.node, &twin)
	return &twin
}

// absence returns why the go command found no source for the package, or "".
func (n *node) absence() string {
	// go/packages may give a missing package the file that imports it, but no folder.
	if (len(n.listed.GoFiles) == 0 || n.listed.Dir == "") && len(n.listed.Errors) > 0 {
		return n.listed.Errors[0].Msg
	}
	return ""
}

func (p *Program) parse(unit *Unit, read func(name string) ([]byte, error)) {
	unit.Syntax, unit.Sources = nil, map[string][]byte{}
	for _, name := range unit.CompiledGoFiles {
		src, err := read(name)
		if err != nil {
			unit.Errors = append(unit.Errors, packages.Error{Msg: err.Error(), Kind: packages.ParseError})
			continue
		}
		file, err := parser.ParseFile(p.fset, name, src, parser.ParseComments|parser.SkipObjectResolution)
		if list, ok := errors.AsType[scanner.ErrorList](err); ok {
			for _, e := range list {
				unit.Errors = append(unit.Errors, packages.Error{Pos: e.Pos.String(), Msg: e.Msg, Kind: packages.ParseError})
			}
		}
		unit.Syntax, unit.Sources[name] = append(unit.Syntax, file), src
	}
}

func (p *Program) typeCheck(n *node, unit *Unit) {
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
	config := types.Config{Importer: n, Sizes: p.sizes, Error: func(err error) {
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

	if wellFormed && n.flaw != "" {
		n.blameDependency(unit)
	}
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
	}
	return imported.result.Types, nil
}
