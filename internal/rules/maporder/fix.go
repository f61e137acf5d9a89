package maporder

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/order"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

const elsewhere = "the order arises in another package"

func isOwn(p *program.Package, origin *order.Origin) bool {
	return p.PosOf(origin.Site().Pos()) == origin.Pos
}

// siteOf returns the call of an origin, or the map of its range statement.
func siteOf(origin *order.Origin) ast.Node {
	site := program.SiteSyntax(origin.Site())
	if loop, ok := site.(*ast.RangeStmt); ok {
		return loop.X
	}
	return site
}

func fixer(p *program.Package, origin *order.Origin) rewrite.Fixer {
	if !isOwn(p, origin) {
		return rewrite.None(elsewhere)
	}
	return func(w *rewrite.Rewriter) (string, error) { return fix(w, siteOf(origin), origin.Source) }
}

// fix puts one order in the place of any, which the original might have had too:
//
//	for _, name := range slices.Sorted(maps.Keys(flags)) {
//		value := flags[name]
func fix(w *rewrite.Rewriter, site ast.Node, source order.Source) (string, error) {
	if loop, ok := w.Parent(site).(*ast.RangeStmt); ok && source == order.MapRange {
		return "Range over the sorted keys", sortKeys(w, loop)
	} else if source != order.MapListing {
		return "", errors.New("only the author knows by what the items are to be sorted")
	}
	call, pos := site.(*ast.CallExpr), site.Pos()
	if outer, ok := w.Parent(call).(*ast.CallExpr); ok && kube.Name(w.Callee(outer)) == "slices.Collect" && isOrdered(w.Info.TypeOf(outer)) {
		return "Sort the entries", w.Replace(outer, edit.Replacing(outer.Fun, w.Import(pos, "slices")+"Sorted"))
	}
	if set := edit.MethodCall(call, "UnsortedList"); set != nil && isOrdered(w.Info.TypeOf(call)) {
		if kube.Method(w.Info.TypeOf(set), "List") != nil {
			return "Use the sorted list", w.Replace(call, edit.Replacing(call.Fun.(*ast.SelectorExpr).Sel, "List"))
		} else if path := kube.PathOf(w.Callee(call)); w.Declares(path, "List") {
			return "Use the sorted list", w.Replace(call, edit.Splice{From: pos, To: pos, Text: w.Import(pos, path) + "List("}, edit.Splice{From: set.End(), To: call.End(), Text: ")"})
		}
	}
	return "", errors.New("the call has no sorted twin for these entries")
}

// isOrdered reports whether < sorts the entries of a list, or the keys of a map.
func isOrdered(t types.Type) bool {
	switch collection := t.Underlying().(type) {
	case *types.Map:
		t = collection.Key()
	case *types.Slice:
		t = collection.Elem()
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&(types.IsString|types.IsInteger) != 0
}

func sortKeys(w *rewrite.Rewriter, loop *ast.RangeStmt) error {
	entries, isMap := w.Info.TypeOf(loop.X).Underlying().(*types.Map)
	stmt, _ := w.Statement(loop)
	switch {
	case !isMap || !isOrdered(entries):
		return errors.New("the keys are neither strings nor integers")
	case loop.Tok != token.DEFINE:
		return errors.New("the loop assigns variables that outlast it")
	}
	pos, goVersion := stmt.Pos(), w.Info.FileVersions[w.Syntax]
	isBefore := func(release string) bool { return goVersion != "" && version.Compare(goVersion, release) < 0 }
	name, key := w.Text(loop.X), w.Text(loop.Key)
	var before, inside string
	if key == "_" {
		key = w.FreshName(pos, "key")
	}
	if hides := func(id *ast.Ident) bool { return id.Name == key }; !edit.IsPlace(loop.X) || slices.ContainsFunc(w.FreeNames(loop.X), hides) {
		name = w.FreshName(pos, "entries")
		before = name + " := " + w.Text(loop.X) + "\n"
	}
	if loop.Value != nil && w.Text(loop.Value) != "_" {
		if isBefore("go1.22") && isShared(w, loop) {
			return fmt.Errorf("all rounds share %s, and the code keeps a reference to it", w.Text(loop.Value))
		}
		if w.Info.Scopes[loop.Body].Lookup(w.Text(loop.Value)) != nil {
			return fmt.Errorf("the loop declares %s again", w.Text(loop.Value))
		}
		inside = fmt.Sprintf("%s := %s[%s]", w.Text(loop.Value), name, key)
	}
	var keys string
	if !isBefore("go1.23") {
		keys = fmt.Sprintf("%sSorted(%sKeys(%s))", w.Import(pos, "slices", "slices", "stdslices"), w.Import(pos, "maps", "maps", "stdmaps"), name)
	} else {
		keys = w.FreshName(pos, "keys", "sortedKeys")
		sorts := fmt.Sprintf("Slice(%s, func(i, j int) bool { return %[1]s[i] < %[1]s[j] })", keys)
		if types.Identical(entries.Key(), types.Typ[types.String]) {
			sorts = "Strings(" + keys + ")"
		}
		before += fmt.Sprintf("%s := make([]%s, 0, len(%s))\nfor %s := range %[3]s {\n%[1]s = append(%[1]s, %[4]s)\n}\n%s%s",
			keys, w.TypeName(pos, entries.Key()), name, key, w.Import(pos, "sort"), sorts)
	}
	if before != "" {
		w.Insert(rewrite.Before(stmt), before)
	}
	if inside != "" {
		w.Insert(rewrite.Before(loop.Body.List[0]), inside)
	}
	return w.RangeOverKeys(loop, fmt.Sprintf("_, %s := range %s", key, keys))
}

// isShared reports whether the body of a loop may keep the variable of its value beyond a round.
func isShared(w *rewrite.Rewriter, loop *ast.RangeStmt) bool {
	return slices.ContainsFunc(w.Uses(w.Var(loop.Value)), func(use *ast.Ident) bool {
		return slices.ContainsFunc(w.Around(use), func(outer ast.Node) bool {
			address, isUnary := outer.(*ast.UnaryExpr)
			_, isClosure := outer.(*ast.FuncLit)
			return edit.Within(outer, loop) && (isClosure || isUnary && address.Op == token.AND)
		})
	})
}
