package scheme

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// install adds the kind's package to the scheme, next to the first that is added to it.
func (r *registry) install(n need) (fix *finding.CodeFix, withheld string) {
	path, name := n.kind.Package(), r.installerOf(n)
	places := slices.DeleteFunc(slices.Clone(r.content(n.schemes[0]).installed), func(i installation) bool {
		return r.own[path] != nil && i.in.Name != "main" && !slices.Contains(i.in.Imports, path) // an import might close a cycle
	})
	switch {
	case name == "":
		return nil, "it is not clear which function of package " + shortName(path) + " registers the type"
	case len(places) == 0 || slices.ContainsFunc(n.schemes, func(s scheme) bool { return s != n.schemes[0] }):
		return nil, "no unconditional call like AddToScheme shows where the scheme is filled"
	}
	first := slices.MinFunc(places, func(a, b installation) int { return len(a.Route()) - len(b.Route()) })
	return &finding.CodeFix{At: first.Span, Fixer: func(w *rewrite.Rewriter, at ast.Node) (string, error) {
		target := at.(*ast.CallExpr).Args[0]
		stmt, _ := w.Statement(at)
		if stmt == nil || !edit.IsPlace(target) || !w.MeansTheSameAt(target, stmt.End()) {
			return "", w.Refuse(at, "has no variable for its scheme")
		}
		for _, next := range w.Following(stmt) {
			if !installsInto(w, next, target) {
				break
			}
			stmt = next
		}
		failure := types.Universe.Lookup("error").Type()
		w.Import(stmt.End(), kube.MustPath, "utilruntime")
		must, add := w.KnownFunc(stmt.End(), kube.MustPath, "Must", failure), w.KnownFunc(stmt.End(), path, name, w.Info.TypeOf(target), failure)
		w.Insert(rewrite.After(stmt), fmt.Sprintf("%s(%s(%s))", must, add, w.Text(target)))
		return "Add package " + shortName(path) + " to the scheme", nil
	}}, ""
}

// installsInto reports whether a statement is one more of those that fill a scheme.
func installsInto(w *rewrite.Rewriter, stmt ast.Stmt, target ast.Expr) bool {
	if test, ok := stmt.(*ast.IfStmt); ok {
		stmt = test.Init
	}
	switch stmt.(type) {
	case *ast.ExprStmt, *ast.AssignStmt:
		return slices.ContainsFunc(edit.Find[*ast.CallExpr](stmt), func(call *ast.CallExpr) bool {
			return kube.IsInstaller(w.Info.TypeOf(call.Fun)) && w.Text(call.Args[0]) == w.Text(target)
		})
	}
	return false
}

// installerOf returns the function of a kind's package that registers it, or "".
func (r *registry) installerOf(n need) string {
	switch own := r.own[n.kind.Package()]; {
	case own == nil && kube.IsCoreAPI(n.kind.Package()):
		return "AddToScheme"
	case own == nil && strings.Contains(string(r.dependencies.of(n.kind).text), "&"+n.typeName()+"{"):
		return r.dependencies.of(n.kind).installer
	case own != nil && len(own.Installers) == 1:
		return own.Installers[0]
	}
	return ""
}

// register appends the kind and its list to a registration in their own package, if all there are for one group.
func (r *registry) register(n need) (fix *finding.CodeFix, withheld string) {
	item, list := n.kind, n.kind
	item.List, list.List = false, true
	all := r.own[item.Package()].Registrations
	hasItem := slices.IndexFunc(all, func(other registration) bool { return other.has(item) })
	hasList := slices.IndexFunc(all, func(other registration) bool { return other.has(list) })
	switch chosen := max(hasItem, hasList); {
	case len(all) == 0:
		return nil, "package " + shortName(item.Package()) + " registers no kind whose group this one could join"
	case n.kind.List && hasList >= 0 || !n.kind.List && hasItem >= 0:
		return nil, "the code that registers the type is not applied to this scheme, and has no AddToScheme"
	case chosen < 0 && slices.ContainsFunc(all, func(other registration) bool { return other.Group != all[0].Group }), all[max(chosen, 0)].Group == "":
		return nil, "it is not clear to which registration the type belongs"
	default:
		return &finding.CodeFix{At: all[max(chosen, 0)].Span, Fixer: func(w *rewrite.Rewriter, at ast.Node) (string, error) {
			last := edit.Last(at.(*ast.CallExpr).Args)
			separator := ", "
			if w.Position(last).Line != w.Position(at).Line {
				separator = ",\n" + w.Indent(last.Pos())
			}
			var names []string
			if hasItem < 0 {
				names = append(names, item.Name)
			}
			if hasList < 0 && w.Lookup(item.Name+"List", last.End()) != nil {
				names = append(names, item.Name+"List")
			}
			if len(names) == 0 {
				return "", errors.New("the package declares no " + item.Name + "List")
			}
			text := separator + "&" + strings.Join(names, "{}"+separator+"&") + "{}"
			return "Register " + strings.Join(names, " and "), w.Replace(last, edit.Splice{From: last.End(), To: last.End(), Text: text})
		}}, ""
	}
}
