package program

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// CanRun reports whether control can get from the start of the top-level function to instr, past the conditions that are
// constant. What follows a return, or a call that never returns, has no instructions at all, but its closures do.
func (f *Func) CanRun(instr ir.Instruction) bool {
	owner := f.Owner(instr)
	owner.ResolveCalls()
	if owner.dead == nil {
		owner.dead = f.Package.hooks.DeadBlocks(owner)
	}
	return !owner.dead[instr.Block().Index] && (owner.Parent == nil || owner.Site.At != nil && f.CanRun(owner.Site.At))
}

// exits marks a first-party function that never returns.
type exits struct{}

func (*exits) AFact()         {}
func (*exits) String() string { return "exits" }

// findExits returns the test for a function that never returns: a library's, or a first-party one that ends in a call to such a function.
func (p *Package) findExits() func(*types.Func) bool {
	bodies, known := map[*types.Func]*ast.BlockStmt{}, map[*types.Func]bool{}
	var neverReturns func(*types.Func) bool
	neverReturns = func(fn *types.Func) bool {
		if fn = fn.Origin(); fn.Pkg() != p.Types {
			return kube.NeverReturns(fn) || fn.Pkg() != nil && p.pass.ImportObjectFact(fn, new(exits))
		}
		if body := bodies[fn]; body != nil {
			delete(bodies, fn) // a recursive call returns
			switch callee := p.finalCallee(body).(type) {
			case *types.Func:
				known[fn] = neverReturns(callee)
			case *types.Builtin:
				// A method or a function with results that only panics is a stub, which stands for other code.
				known[fn] = callee.Name() == "panic" && fn.Signature().Results().Len() == 0 && fn.Signature().Recv() == nil
			}
		}
		return known[fn]
	}
	var declared []*types.Func
	for _, file := range p.Files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil {
				if fn, ok := p.Info.Defs[decl.Name].(*types.Func); ok {
					bodies[fn], declared = decl.Body, append(declared, fn)
				}
			}
		}
	}
	for _, fn := range declared {
		if neverReturns(fn) && fn.Exported() {
			p.pass.ExportObjectFact(fn, new(exits))
		}
	}
	return neverReturns
}

// finalCallee returns what the last statement of a body calls, if there is no other way out of it.
func (p *Package) finalCallee(body *ast.BlockStmt) types.Object {
	if len(body.List) == 0 {
		return nil
	}
	last, ok := body.List[len(body.List)-1].(*ast.ExprStmt)
	if !ok {
		return nil
	}
	call, ok := last.X.(*ast.CallExpr)
	if !ok {
		return nil
	}
	for node := range ast.Preorder(body) {
		switch node.(type) {
		case *ast.ReturnStmt, *ast.DeferStmt: // a deferred call may recover
			return nil
		}
	}
	return typeutil.Callee(p.Info, call)
}
