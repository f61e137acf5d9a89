package load

import (
	"errors"
	"go/ast"
	"maps"
	"slices"

	"golang.org/x/tools/go/packages"
)

func importsC(file *ast.File) bool {
	return slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"C"` })
}

// translateCgo replaces the unit's syntax with cgo's translation, as go vet does.
func (p *Program) translateCgo(n *node, unit *Unit) {
	files, err := p.cgoFiles(unit.Package)
	if err == nil {
		p.idle(func() { err = p.addCgoImports(n) })
	}
	if err != nil {
		unit.Errors = append(unit.Errors, packages.Error{Msg: err.Error(), Kind: packages.ListError})
		return
	}
	unit.CompiledGoFiles = files
	p.parse(unit)
}

// addCgoImports adds the imports of cgo's output, which the graph lacks because cgo had not run.
func (p *Program) addCgoImports(n *node) error {
	implicit, err := p.cgoImports()
	imports := map[string]*node{}
	maps.Copy(imports, implicit)
	maps.Copy(imports, n.imports)
	n.imports = imports
	return err
}

func (p *Program) loadCgoImports() (map[string]*node, error) {
	query := p.cfg.query(metadata)
	query.Tests = false
	listed, err := packages.Load(query, "runtime/cgo", "syscall")
	if err != nil {
		return nil, err
	}
	nodes := link(listed)
	p.require(nodes["runtime/cgo"], nodes["syscall"])
	return map[string]*node{"runtime/cgo": nodes["runtime/cgo"], "syscall": nodes["syscall"]}, nil
}

// cgoFiles runs cgo and returns the Go files that the compiler would get.
func (p *Program) cgoFiles(pkg *packages.Package) ([]string, error) {
	query := p.cfg.query(packages.NeedName | packages.NeedCompiledGoFiles)
	query.Tests = pkg.ForTest == pkg.PkgPath
	variants, err := packages.Load(query, pkg.PkgPath)
	if err != nil {
		return nil, err
	}
	for _, variant := range variants {
		if query.Tests && variant.ID != pkg.ID {
			continue
		}
		if len(variant.Errors) > 0 {
			return nil, errors.New("cgo failed: " + variant.Errors[0].Msg)
		}
		if !slices.Equal(variant.CompiledGoFiles, pkg.GoFiles) {
			return variant.CompiledGoFiles, nil
		}
	}
	return nil, errors.New(`cgo failed; "go build ` + pkg.PkgPath + `" shows why`)
}
