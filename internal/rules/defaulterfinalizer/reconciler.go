package defaulterfinalizer

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// reconciled lists the finalizers that reconcilers add to every live object of a kind. It is a fact of their package.
type reconciled struct {
	Finalizers []finalizer
}

type finalizer struct{ Kind, Name string }

func (*reconciled) AFact()         {}
func (*reconciled) String() string { return "reconciled finalizers" }

func finalizerOf(info *types.Info, add addition) (finalizer, bool) {
	kind, name := kube.Named(info.TypeOf(add.object)), info.Types[add.name].Value
	if kind == nil || name == nil || !kube.IsObject(kind.Type()) {
		return finalizer{}, false
	}
	return finalizer{kube.Name(kind), constant.StringVal(name)}, true
}

func (r reconciled) has(info *types.Info, add addition) bool {
	wanted, ok := finalizerOf(info, add)
	return ok && slices.Contains(r.Finalizers, wanted)
}

// findReconciled exports what the reconcilers of this package add, and returns that with what those of its imports do.
func findReconciled(pass *finding.Pass, pkg *program.Package) (all reconciled) {
	pkg.Each(func(f *program.Func) {
		if decl, ok := f.Syntax().(*ast.FuncDecl); ok && kube.IsReconcile(f.Object()) && !pkg.InTestFile(decl.Pos()) {
			all.Finalizers = append(all.Finalizers, plainAdditions(pkg.Info, decl.Body.List, false)...)
		}
	})
	if len(all.Finalizers) > 0 {
		pass.ExportPackageFact(&reconciled{slices.Clone(all.Finalizers)})
	}
	for _, imported := range pass.Pkg.Imports() {
		if fact := new(reconciled); pass.ImportPackageFact(imported, fact) {
			all.Finalizers = append(all.Finalizers, fact.Finalizers...)
		}
	}
	return all
}

// plainAdditions returns the finalizers that a list of statements adds under no condition but
// deletion and contains tests. A branch that does more would run for objects that it has never run for.
func plainAdditions(info *types.Info, list []ast.Stmt, isBranch bool) (found []finalizer) {
	for _, stmt := range list {
		branch, isIf := stmt.(*ast.IfStmt)
		if add, ok := parseAddition(info, stmt); ok {
			if isIf {
				list, isBranch = branch.Body.List, true
			}
			added, ok := finalizerOf(info, add)
			if ok && (!isBranch || !slices.ContainsFunc(list, func(s ast.Stmt) bool { return s != stmt && !onlySaves(info, s) })) {
				found = append(found, added)
			}
			return found
		}
		switch {
		case isIf && isLifecycleTest(info, branch.Cond):
			found = append(found, plainAdditions(info, branch.Body.List, testsFinalizers(info, branch.Cond))...)
			if otherwise, ok := branch.Else.(*ast.BlockStmt); ok {
				found = append(found, plainAdditions(info, otherwise.List, testsFinalizers(info, branch.Cond))...)
			}
		case edit.Returns(stmt) && (!isIf || !testsError(info, branch.Cond)):
			return found
		}
	}
	return found
}

func isLifecycleTest(info *types.Info, cond ast.Expr) bool {
	if both, ok := ast.Unparen(cond).(*ast.BinaryExpr); ok && (both.Op == token.LAND || both.Op == token.LOR) {
		return isLifecycleTest(info, both.X) && isLifecycleTest(info, both.Y)
	}
	return testsFinalizers(info, cond) || reads(info, cond, kube.DeletionPart)
}

func testsError(info *types.Info, cond ast.Expr) bool {
	test, ok := cond.(*ast.BinaryExpr)
	return ok && test.Op == token.NEQ && kube.IsError(info.TypeOf(test.X))
}

// onlySaves reports whether stmt does no more than write an object, log, and return.
func onlySaves(info *types.Info, stmt ast.Stmt) bool {
	saves := true
	ast.Inspect(stmt, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			saves = saves && (node.Tok == token.DEFINE || len(node.Lhs) == 1 && kube.IsError(info.TypeOf(node.Lhs[0])))
		case *ast.IncDecStmt:
			saves = false
		case *ast.CallExpr:
			fn, _ := typeutil.Callee(info, node).(*types.Func)
			saves = saves && fn != nil && (kube.PathOf(fn) == kube.ClientPath || fn.Name() == "DeepCopy" || kube.IsLogging(fn) || kube.ErrorUseOf(fn) != 0)
		}
		return saves
	})
	return saves
}
