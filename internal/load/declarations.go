package load

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
)

// loadDeclarations type-checks the declarations of a third-party package, or of a unit that was not loaded from source.
// Its errors matter only to a unit that uses what they left without a type.
func (p *Program) loadDeclarations(n *node) {
	if n.flaw = n.absence(); n.flaw != "" || n.listed.ID == "unsafe" {
		return
	}
	// cgo is slow and needs C headers, so it runs only for an API that is defined by C.
	if usesC := p.checkOutlines(n, n.listed.GoFiles); usesC && exportsInvalidType(n.result) {
		files, err := p.runCgo(n)
		if err != nil {
			n.flaw = "package " + n.listed.PkgPath + ": " + err.Error()
			return
		}
		n.flaw = ""
		p.checkOutlines(n, files)
	}
}

func (p *Program) checkOutlines(n *node, names []string) (usesC bool) {
	usesC, sound := p.checkOutlinesWith(n, names, fewLines)
	if !sound { // the error must name the right line
		n.flaw = ""
		p.checkOutlinesWith(n, names, sameLines)
	}
	return usesC
}

func (p *Program) checkOutlinesWith(n *node, names []string, lines lineMode) (usesC, sound bool) {
	sound = true
	note := func(err error) { n.flaw, sound = cmp.Or(n.flaw, err.Error()), false }
	var files []*ast.File
	var imports []*node
	p.compute(func() {
		for _, name := range names {
			src, err := p.ReadFile(name)
			if err != nil {
				note(err)
				continue
			}
			file, err := parser.ParseFile(p.fset, name, outline(src, lines), parser.SkipObjectResolution)
			if err != nil {
				note(err)
			}
			files = append(files, file)
		}
		for i, qualifiers := range pruneToAPI(files) {
			imports = append(imports, n.dropUnusedImports(files[i], qualifiers)...)
		}
	})
	p.requireImports(n, imports)

	n.result = types.NewPackage(n.listed.PkgPath, n.listed.Name)
	p.compute(func() {
		config := types.Config{Importer: n, Sizes: p.sizes, IgnoreFuncBodies: true, FakeImportC: true, Error: note}
		_ = types.NewChecker(&config, p.fset, n.result, nil).Files(files) // Error has seen them all
	})
	// Their lines may be wrong. Export data has no positions either.
	for _, file := range files {
		p.fset.RemoveFile(p.fset.File(file.FileStart))
	}
	return slices.ContainsFunc(files, importsC), sound
}

// dropUnusedImports removes the imports that an outline does not mention, and
// returns the packages of the others.
func (n *node) dropUnusedImports(file *ast.File, qualifiers nameSet) (used []*node) {
	unused := func(s ast.Spec) bool {
		spec := s.(*ast.ImportSpec)
		path, _ := strconv.Unquote(spec.Path.Value) // the type checker reports a bad one
		imported := n.imports[path]
		if imported == nil {
			return false
		}
		name := imported.listed.Name // empty if the package is missing
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if name != "" && name != "." && !qualifiers[name] {
			return true
		}
		used = append(used, imported)
		return false
	}
	file.Decls = slices.DeleteFunc(file.Decls, func(d ast.Decl) bool {
		decl, ok := d.(*ast.GenDecl)
		if !ok || decl.Tok != token.IMPORT {
			return false
		}
		decl.Specs = slices.DeleteFunc(decl.Specs, unused)
		return len(decl.Specs) == 0
	})
	return used
}
