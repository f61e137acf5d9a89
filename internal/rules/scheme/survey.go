package scheme

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// registrations reads syntax, because generated files register kinds too, and the inventory has no bodies for them.
var registrations = &analysis.Analyzer{
	Name:       "ctrlvetschemes",
	Doc:        "note what a package registers in schemes",
	ResultType: reflect.TypeFor[*survey](),
	Run: func(pass *analysis.Pass) (any, error) {
		s := &surveyor{&survey{}, pass}
		for _, file := range pass.Files {
			ast.PreorderStack(file, nil, s.visit)
		}
		return s.survey, nil
	},
}

type survey struct {
	Registrations []registration
	Mentions      []mention
	Installers    []string // the exported functions like AddToScheme
}

// A registration is a call that names the objects to register.
type registration struct {
	Span   project.Span
	Types  []goType
	Hidden bool // the type of some object does not tell its kind
	// Offered is set if it takes effect where its package is installed. Any other acts on a scheme at once.
	Offered bool
	Group   string // the code that says in which group and version, if more objects can be appended
}

// A goType is a kind or its list.
type goType struct {
	Kind string // as [inventory.Kind.Type]
	List bool
}

// A mention is a use of a function or a builder that installs a package's registrations in a scheme.
type mention struct {
	Name, Package string
	Call          project.Span // zero unless it is called on the spot
	Always        bool         // the call runs whenever its function gets that far
	Wiring        bool         // it only builds up an installer of its own package
}

type surveyor struct {
	*survey
	pass *analysis.Pass
}

func (s *surveyor) visit(node ast.Node, stack []ast.Node) bool {
	switch node := node.(type) {
	case *ast.CallExpr:
		if first, inBuilder := kube.Registers(kube.Name(typeutil.Callee(s.pass.TypesInfo, node))); first > 0 {
			s.noteRegistration(node, first, inBuilder, stack)
		}
	case *ast.FuncLit:
		if kube.IsInstaller(s.pass.TypesInfo.TypeOf(node)) && !s.isWiring(stack) {
			s.Mentions = append(s.Mentions, mention{Package: s.pass.Pkg.Path()})
		}
	case *ast.Ident:
		if obj := s.pass.TypesInfo.Uses[node]; yieldsInstallers(obj) && !kube.LeavesSchemes(kube.Name(obj)) {
			s.noteMention(obj, node, stack)
		} else if field, ok := obj.(*types.Var); ok && field.IsField() && field.Pkg() != s.pass.Pkg && kube.IsScheme(field.Type()) && !kube.LeavesSchemes(kube.Name(field)) {
			s.Mentions = append(s.Mentions, mention{Package: kube.PathOf(field)}) // a package that holds a scheme can add to it
		} else if obj := s.pass.TypesInfo.Defs[node]; yieldsInstallers(obj) && obj.Exported() && kube.IsInstaller(obj.Type()) {
			s.Installers = append(s.Installers, obj.Name())
		}
	}
	return true
}

func yieldsInstallers(obj types.Object) bool {
	return (is.A[*types.Var](obj) || is.A[*types.Func](obj)) && obj.Pkg() != nil && obj.Parent() == obj.Pkg().Scope() && kube.YieldsInstallers(obj.Type())
}

// isWiring reports whether code lies in the declaration of one of the package's installers, or adds to one of its builders.
func (s *surveyor) isWiring(stack []ast.Node) bool {
	return slices.ContainsFunc(stack, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			return yieldsInstallers(s.pass.TypesInfo.Defs[node.Name])
		case *ast.ValueSpec:
			return yieldsInstallers(s.pass.TypesInfo.Defs[node.Names[0]])
		case *ast.CallExpr:
			method, ok := node.Fun.(*ast.SelectorExpr)
			return ok && method.Sel.Name == "Register" && s.isOwnBuilder(method.X)
		}
		return false
	})
}

func (s *surveyor) isOwnBuilder(expr ast.Expr) bool {
	name, ok := expr.(*ast.Ident)
	return ok && yieldsInstallers(s.pass.TypesInfo.Uses[name]) && s.pass.TypesInfo.Uses[name].Pkg() == s.pass.Pkg
}

func (s *surveyor) noteRegistration(call *ast.CallExpr, first int, inBuilder bool, stack []ast.Node) {
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || len(call.Args) < first {
		return
	}
	r, group := registration{Span: project.SpanOf(s.pass.Fset, call), Offered: s.isOwnBuilder(method.X)}, method.X
	if !inBuilder {
		r.Offered, group = s.isWiring(stack) && s.isParameter(method.X), call.Args[0]
	}
	if !call.Ellipsis.IsValid() && s.pass.TypesInfo.TypeOf(method).(*types.Signature).Variadic() {
		r.Group = types.ExprString(group)
	}
	for _, arg := range call.Args[first-1:] {
		t := s.pass.TypesInfo.TypeOf(arg)
		if kube.Named(t) == nil || types.IsInterface(t) || call.Ellipsis.IsValid() {
			r.Hidden = true
			continue
		}
		r.Types = append(r.Types, goType{Kind: kube.Name(kube.Named(t))})
		if item := kube.ItemOf(t); item != nil && kube.Named(item) != nil {
			r.Types = append(r.Types, goType{kube.Name(kube.Named(item)), true})
		}
	}
	s.Registrations = append(s.Registrations, r)
}

func (s *surveyor) isParameter(expr ast.Expr) bool {
	name, _ := expr.(*ast.Ident)
	v, ok := s.pass.TypesInfo.Uses[name].(*types.Var)
	return ok && v.Kind() == types.ParamVar
}

func (s *surveyor) noteMention(obj types.Object, use ast.Expr, stack []ast.Node) {
	m := mention{Name: kube.Name(obj), Package: obj.Pkg().Path(), Wiring: obj.Pkg() == s.pass.Pkg && s.isWiring(stack)}
	for {
		outer, ok := stack[len(stack)-1].(*ast.SelectorExpr)
		if !ok || outer.Sel != use && outer.Sel.Name != "AddToScheme" {
			break
		}
		use, stack = outer, stack[:len(stack)-1]
	}
	installs := kube.IsInstaller(s.pass.TypesInfo.TypeOf(use))
	if call, ok := stack[len(stack)-1].(*ast.CallExpr); ok && call.Fun == use && installs {
		m.Call, m.Always = project.SpanOf(s.pass.Fset, call), isAtTop(stack)
	}
	if obj.Pkg() != s.pass.Pkg {
		if !installs { // what this package offers may go into the other's builder
			s.Mentions = append(s.Mentions, mention{Package: s.pass.Pkg.Path()})
		}
	}
	s.Mentions = append(s.Mentions, m)
}

// isAtTop reports whether the only block around some code is the body of a function.
func isAtTop(stack []ast.Node) bool {
	i := slices.IndexFunc(stack, func(node ast.Node) bool { return is.A[*ast.BlockStmt](node) })
	return i > 0 && !slices.ContainsFunc(stack[i+1:], func(node ast.Node) bool {
		return is.A[*ast.BlockStmt](node) || is.A[*ast.ReturnStmt](node)
	})
}
