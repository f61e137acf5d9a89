package load

import (
	"go/ast"
	"go/token"
	"slices"
)

// pruneToAPI removes the declarations that a package's exported ones do not
// lead to. It goes by names alone, so it may keep too much but never too little.
// It returns for each file the names that stand before a dot in what is left.
func pruneToAPI(files []*ast.File) (qualifiers []nameSet) {
	mentioned, waiting, kept := nameSet{}, map[string][]func(){}, map[ast.Node]bool{}
	for _, file := range files {
		r := &reach{mentioned, waiting, kept, nameSet{}}
		for _, decl := range file.Decls {
			r.add(decl)
		}
		qualifiers = append(qualifiers, r.qualifiers)
	}
	for _, file := range files {
		file.Decls = slices.DeleteFunc(file.Decls, func(decl ast.Decl) bool {
			group, ok := decl.(*ast.GenDecl)
			if !ok || group.Tok == token.CONST {
				return !kept[decl]
			}
			if group.Tok != token.IMPORT {
				group.Specs = slices.DeleteFunc(group.Specs, func(spec ast.Spec) bool { return !kept[spec] })
			}
			return len(group.Specs) == 0
		})
	}
	return qualifiers
}

type nameSet map[string]bool

// reach finds the declarations to keep in one file. The files of a package share all but the qualifiers.
type reach struct {
	mentioned  nameSet             // the unexported names in kept declarations
	waiting    map[string][]func() // what to do when a name is first mentioned
	kept       map[ast.Node]bool
	qualifiers nameSet
}

func (r *reach) add(decl ast.Decl) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		// An unexported method matters only to an interface or expression that names it.
		keepIfNamed := func() { r.when(decl.Name, func() { r.keep(decl) }) }
		if receiver := receiverName(decl); receiver != nil {
			r.when(receiver, keepIfNamed)
		} else {
			keepIfNamed()
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				if spec.Assign.IsValid() {
					r.keep(spec) // methods may be declared through an alias
				}
				r.when(spec.Name, func() { r.keep(spec) })
			case *ast.ValueSpec:
				var whole ast.Node = spec
				if decl.Tok == token.CONST {
					whole = decl // iota depends on the whole group
				}
				for _, name := range spec.Names {
					r.when(name, func() { r.keep(whole) })
				}
			}
		}
	}
}

// when calls then once a name is known to be needed.
func (r *reach) when(name *ast.Ident, then func()) {
	if name.IsExported() || r.mentioned[name.Name] {
		then()
	} else if name.Name != "_" {
		r.waiting[name.Name] = append(r.waiting[name.Name], then)
	}
}

func (r *reach) keep(node ast.Node) {
	if r.kept[node] {
		return
	}
	r.kept[node] = true
	ast.Walk(r, node)
}

// Visit implements [ast.Visitor] for the syntax of a kept declaration.
func (r *reach) Visit(syntax ast.Node) ast.Visitor {
	switch syntax := syntax.(type) {
	case *ast.SelectorExpr:
		if id, ok := syntax.X.(*ast.Ident); ok {
			r.qualifiers[id.Name] = true
		}
	case *ast.Ident:
		if !syntax.IsExported() && !r.mentioned[syntax.Name] {
			r.mentioned[syntax.Name] = true
			for _, then := range r.waiting[syntax.Name] {
				then()
			}
		}
		return nil
	}
	return r
}

// receiverName returns the T of a receiver such as *T[P], or nil for a function.
func receiverName(decl *ast.FuncDecl) *ast.Ident {
	if decl.Recv != nil && len(decl.Recv.List) > 0 {
		for syntax := range ast.Preorder(decl.Recv.List[0].Type) {
			if id, ok := syntax.(*ast.Ident); ok {
				return id
			}
		}
	}
	return nil
}
