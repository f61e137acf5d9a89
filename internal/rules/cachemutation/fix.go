package cachemutation

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// fix copies the object once it is known to be there:
//
//	node, err := lister.Get(name)
//	if err != nil { ... }
//	node = node.DeepCopy()
//
// It is withheld unless one variable takes the object from the cache, and every
// mutation comes after the place for the copy.
func fix(pass *finding.Pass, f *flow.Func, l *loan) *analysis.SuggestedFix {
	e := edit.New(pass.Pass, l.from.Pos())
	if e == nil || f.Owner(l.from) != f || mayCountOnTheCache(f, l) || mayBeForOthers(f, l) {
		return nil
	}
	name, definition := holder(e, f, l)
	variable := edit.Variable(e.Info, name)
	if variable == nil || !canCopy(variable.Type()) || livesOnlyInTheCache(f, l.object(), variable.Type()) {
		return nil
	}
	copying := fmt.Sprintf("%s = %[1]s.DeepCopy()", variable.Name())
	isAliasedBefore := func(pos token.Pos) bool {
		return slices.ContainsFunc(edit.Uses(e.Info, f.Syntax(), variable), func(use *ast.Ident) bool {
			return definition.Pos() < use.Pos() && use.Pos() < pos && mayShare(e, f, use) && !e.ReturnsBefore(use, pos)
		})
	}
	var from, to token.Pos
	switch stmt := definition.(type) {
	case *ast.RangeStmt:
		// Copy only the items that get as far as a mutation.
		i := slices.IndexFunc(stmt.Body.List, func(s ast.Stmt) bool { return !isGuard(s) || s.End() > l.mutations[0].Instr.Pos() })
		if i < 0 {
			return nil
		}
		from, to = stmt.Body.List[i].Pos(), stmt.End()
		e.InsertBefore(stmt.Body.List[i], copying)
	case *ast.AssignStmt:
		own, list := e.Statement(stmt)
		if own != ast.Stmt(stmt) {
			return nil
		}
		if assertion, ok := stmt.Rhs[0].(*ast.TypeAssertExpr); ok && len(stmt.Lhs) == 1 {
			from, to = stmt.End(), f.Syntax().End()
			e.Insert(assertion.End(), ".DeepCopy()")
			break
		}
		r := read{e, f, l, stmt}
		last := r.lastCheck(list)
		if branch := r.checkedBranch(list[last+1:]); branch != nil && !isAliasedBefore(branch[0].Pos()) {
			from, to = branch[0].Pos(), branch[len(branch)-1].End()
			e.InsertBefore(branch[0], copying)
		} else {
			from, to = list[last].End(), f.Syntax().End()
			e.InsertAfter(list[last], copying)
		}
	}
	if slices.ContainsFunc(l.mutations, func(m flow.Mutation) bool { return m.Instr.Pos() < from || m.Instr.Pos() > to }) || isAliasedBefore(from) {
		return nil
	}
	return e.Fix("Copy the object before changing it")
}

// mayBeForOthers reports whether a change that is not sent may be of use only because the cache's readers get it:
// it is made by an event handler, or it went to the cached object although there is a copy.
func mayBeForOthers(f *flow.Func, l *loan) bool {
	hasCopy := slices.ContainsFunc(f.Events(l.object()), func(e *flow.Event) bool {
		return e.Kind == flow.Copy && flow.Dominates(e.Instr, l.mutations[len(l.mutations)-1].Instr)
	})
	return (l.isEvent() || hasCopy) && !isSent(f, l)
}

// livesOnlyInTheCache reports whether a change is one that the server does not store, so that the next run finds it only
// as long as it is made in the cache: a field that JSON leaves out, or a status that goes to the main resource.
func livesOnlyInTheCache(f *flow.Func, object flow.Ref, kind types.Type) bool {
	hasSubresource := kube.IsBuiltIn(kind) || slices.ContainsFunc(f.Events(object), func(e *flow.Event) bool { return e.API.Status })
	changes := f.Select(object, func(e *flow.Event) bool { return e.Kind == flow.Change })
	if slices.ContainsFunc(changes, func(e *flow.Event) bool { return kube.IsNeverSent(kind, e.Field.Fields()) }) {
		return true
	}
	ofStatus := slices.DeleteFunc(changes, func(e *flow.Event) bool { return !e.Field.In(kube.Status) })
	return hasSubresource && f.Next(ofStatus, func(e *flow.Event) bool { return sends(e) && !e.API.Status },
		func(e *flow.Event) bool { return e.API.Status }) != nil
}

// holder returns the variable that first holds the loan as a typed object, and the statement that sets it.
func holder(e *edit.Editor, f *flow.Func, l *loan) (name ast.Expr, definition ast.Stmt) {
	var handle *types.Var // holds the loan as a list or an interface
	if param, ok := l.from.(*ir.Parameter); ok {
		handle, _ = param.Object().(*types.Var)
	} else if call := f.CallOf(l.from).Syntax(); call != nil {
		assign, ok := e.Enclosing(call)[1].(*ast.AssignStmt)
		if !ok || len(assign.Rhs) != 1 || l.source.Ref.Root.Index != 0 {
			return nil, nil
		}
		if kube.IsObject(e.Info.TypeOf(assign.Lhs[0])) {
			return assign.Lhs[0], assign
		}
		handle = edit.Variable(e.Info, assign.Lhs[0])
	}
	for _, use := range edit.Uses(e.Info, f.Syntax(), handle) {
		path := e.Enclosing(use)
		switch parent := path[1].(type) {
		case *ast.RangeStmt:
			if name != nil || parent.Value == nil {
				return nil, nil
			}
			name, definition = parent.Value, parent
		case *ast.TypeAssertExpr:
			assign, ok := path[2].(*ast.AssignStmt)
			if name != nil || !ok || len(assign.Rhs) != 1 || parent.Type == nil {
				return nil, nil
			}
			name, definition = assign.Lhs[0], assign
		default:
			if isAliased(e, use) {
				return nil, nil // later code may count on seeing the change through it
			}
		}
	}
	return name, definition
}

// isAliased reports whether a use of a variable may let its memory be reached under another name.
func isAliased(e *edit.Editor, use *ast.Ident) bool {
	for _, node := range e.Enclosing(use)[1:] {
		switch node := node.(type) {
		case *ast.CallExpr:
			callee := typeutil.Callee(e.Info, node)
			if _, isBuiltin := callee.(*types.Builtin); isBuiltin && callee.Name() == "len" || kube.IsLogging(callee) || kube.PathOf(callee) == "fmt" {
				return false
			}
		case *ast.BinaryExpr, *ast.IfStmt:
			return false
		case ast.Stmt:
			return true
		}
	}
	return true
}

func canCopy(t types.Type) bool {
	method := kube.Method(t, "DeepCopy")
	return method != nil && method.Signature().Results().Len() == 1 && types.Identical(method.Signature().Results().At(0).Type(), t)
}

// isGuard reports whether stmt only skips an item.
func isGuard(stmt ast.Stmt) bool {
	check, ok := stmt.(*ast.IfStmt)
	return ok && check.Else == nil && edit.Checked{Check: check}.Leaves()
}
