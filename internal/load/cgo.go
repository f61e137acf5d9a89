package load

import (
	"errors"
	"go/ast"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

func importsC(file *ast.File) bool {
	return slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"C"` })
}

// translateCgo replaces the unit's syntax with cgo's translation, as go vet does.
func (p *Program) translateCgo(n *node, unit *Unit) {
	var files []string
	var err error
	p.idle(func() { files, err = p.runCgo(n) })
	if err != nil {
		unit.Errors = append(unit.Errors, packages.Error{Msg: err.Error(), Kind: packages.ListError})
		return
	}
	unit.CompiledGoFiles = files
	p.readSources(unit)
	p.parse(unit)
}

// runCgo returns the Go files that the compiler would get, and adds to n the imports that only they have.
func (p *Program) runCgo(n *node) ([]string, error) {
	files, err := p.cgoFiles(n.listed)
	if err != nil {
		return nil, err
	}
	implicit, err := p.cgoImports()
	if err != nil {
		return nil, err
	}
	imports := maps.Clone(implicit)
	maps.Copy(imports, n.imports)
	n.imports = imports
	return files, nil
}

func (p *Program) loadCgoImports() (map[string]*node, error) {
	query := p.cfg.query(metadata)
	query.Tests = false
	listed, err := runQuery(query, "runtime/cgo", "syscall")
	if err != nil {
		return nil, err
	}
	nodes := link(listed)
	p.require(nodes["runtime/cgo"], nodes["syscall"])
	return map[string]*node{"runtime/cgo": nodes["runtime/cgo"], "syscall": nodes["syscall"]}, nil
}

func (p *Program) cgoFiles(pkg *packages.Package) ([]string, error) {
	query := p.cfg.query(packages.NeedName | packages.NeedCompiledGoFiles)
	query.Tests = pkg.ForTest == pkg.PkgPath
	variants, err := runQuery(query, pkg.PkgPath)
	if err != nil {
		return nil, err
	}
	for _, variant := range variants {
		if query.Tests && variant.ID != pkg.ID {
			continue
		}
		if len(variant.Errors) > 0 {
			const enough = 2 // the C toolchain can go on for pages
			lines := slices.DeleteFunc(strings.Split(variant.Errors[0].Msg, "\n"), func(line string) bool { return strings.HasPrefix(line, "#") })
			return nil, errors.New("cgo failed: " + strings.Join(lines[:min(len(lines), enough)], " "))
		}
		if !slices.Equal(variant.CompiledGoFiles, pkg.GoFiles) {
			return variant.CompiledGoFiles, nil
		}
	}
	return nil, errors.New(`cgo failed; "go build ` + pkg.PkgPath + `" shows why`)
}
