package controller

import (
	"go/ast"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// LoopsAround returns the loop statements that hold a call, outermost first, up to its top-level function.
func LoopsAround(c *program.Call) []ast.Stmt {
	var loops []ast.Stmt
	ast.Inspect(c.In.Top().Syntax(), func(node ast.Node) bool {
		if node == nil || !holds(node, c) {
			return false
		}
		switch node.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			loops = append(loops, node.(ast.Stmt))
		}
		return true
	})
	return loops
}

func holds(node ast.Node, c *program.Call) bool {
	return node.Pos() <= c.Instr.Pos() && c.Instr.Pos() < node.End()
}

func isInLoopWith(c, other *program.Call) bool {
	return c.In == other.In && c.Instr.Block().SCC == other.Instr.Block().SCC
}

// timerAround returns a loop that waits and then runs c, and the read, again. One over the entries of a list is none, even if it sleeps.
func timerAround(c, read *program.Call) ast.Stmt {
	if !paths.InCycle(c.Instr.Block()) || read != nil && !isInLoopWith(c, read) {
		return nil
	}
	for _, loop := range LoopsAround(c) {
		if over, ok := loop.(*ast.RangeStmt); ok {
			if _, isChannel := c.In.Package.Info.TypeOf(over.X).Underlying().(*types.Chan); !isChannel {
				continue
			}
		}
		if (read == nil || holds(loop, read)) && repeatsItsWork(c, read) {
			return loop
		}
	}
	return nil
}

// repeatsItsWork reports whether the loop around c waits for time to pass, or for a mere signal.
// One that hands what it receives to c, or to the read, does other work in each round.
func repeatsItsWork(c, read *program.Call) bool {
	var receives []ir.Value
	for _, block := range c.Instr.Block().SCC.Blocks {
		for _, instr := range block.Instrs {
			switch instr := instr.(type) {
			case *ir.Select:
				if instr.Blocking {
					if slices.ContainsFunc(instr.States, func(s *ir.SelectState) bool { return kube.Ticks(s.Chan.Type()) }) {
						return true
					}
					receives = append(receives, instr)
				}
			case *ir.Recv:
				if kube.Ticks(instr.Chan.Type()) {
					return true
				}
				receives = append(receives, instr)
			case *ir.Call:
				if sleeps(c.In.CallOf(instr)) {
					return true
				}
			}
		}
	}
	return receives != nil && !isComputedFrom(c.Instr, receives) && (read == nil || !isComputedFrom(read.Instr, receives))
}

func sleeps(c *program.Call) bool {
	return kube.Waits(c.Callee) || c.Body != nil && slices.ContainsFunc(c.Body.Calls(), func(inner *program.Call) bool { return kube.Waits(inner.Callee) })
}

// isComputedFrom reports whether one of the values goes into the operands of instr, also by way of a variable or a literal.
func isComputedFrom(instr ir.Instruction, values []ir.Value) bool {
	seen := program.Set[ir.Instruction]{List: []ir.Instruction{instr}}
	for i := 0; i < len(seen.List); i++ {
		for _, operand := range seen.List[i].Operands(nil) {
			if slices.Contains(values, *operand) {
				return true
			} else if next, ok := (*operand).(ir.Instruction); ok {
				seen.Add(next)
			}
		}
		switch seen.List[i].(type) {
		case *ir.Alloc, *ir.MakeMap, *ir.IndexAddr, *ir.FieldAddr:
			for _, user := range *seen.List[i].(ir.Value).Referrers() {
				switch user.(type) {
				case *ir.Store, *ir.MapUpdate, *ir.IndexAddr, *ir.FieldAddr:
					seen.Add(user)
				}
			}
		}
	}
	return false
}

// KindOf names the type of the one object that a call is given, or returns "".
func KindOf(c *program.Call) string {
	var kinds []string
	for _, v := range c.Operands() {
		if t := program.Unwrap(v).Type(); kube.IsObject(t) && !kube.IsUnstructured(t) && kube.Named(t) != nil {
			kinds = append(kinds, kube.Name(kube.Named(t)))
		}
	}
	if kinds = slices.Compact(kinds); len(kinds) == 1 {
		return kinds[0]
	}
	return ""
}

// watchOf returns the argument by which a reconciler watches, with no filter, the kind whose write failed.
// The change that caused the conflict then runs it again.
func watchOf(l leg, entry Entry) ast.Node {
	reconciler := l.call.In.Receiver()
	if entry != Reconciler || l.Kind == "" || reconciler == nil {
		return nil
	}
	for _, setUp := range l.call.In.Package.Funcs {
		if setUp.Parent != nil || setUp.Receiver() != reconciler || slices.ContainsFunc(setUp.Runs(), func(c *program.Call) bool { return kube.FiltersEvents(c.Callee) }) {
			continue
		}
		for _, c := range setUp.Runs() {
			if kube.AddsWatch(c.Callee) && KindOf(c) == l.Kind {
				return c.ArgSyntax(1)
			}
		}
	}
	return nil
}

// updateHandlerOf returns an informer's handler that queues work for a worker's controller when an object of the kind whose write failed changes.
func updateHandlerOf(l leg, entry Entry) *program.Func {
	controller := l.call.In.Receiver()
	if entry != Worker || l.Kind == "" || controller == nil {
		return nil
	}
	for _, handler := range l.call.In.Package.Funcs {
		if !slices.ContainsFunc(handler.Holders(), kube.HoldsUpdateHandler) {
			continue
		}
		parts := []*program.Func{handler}
		for _, c := range handler.Calls() {
			if c.Body != nil {
				parts = append(parts, c.Body)
			}
		}
		if slices.ContainsFunc(parts, func(f *program.Func) bool { return assertsKind(f, l.Kind) }) &&
			slices.ContainsFunc(parts, func(f *program.Func) bool {
				return f.Receiver() == controller && slices.ContainsFunc(f.Calls(), errflow.Enqueues)
			}) {
			return handler
		}
	}
	return nil
}

func assertsKind(f *program.Func, kind string) bool {
	for instr := range f.Instructions() {
		if assertion, ok := instr.(*ir.TypeAssert); ok && kube.Named(assertion.AssertedType) != nil && kube.Name(kube.Named(assertion.AssertedType)) == kind {
			return true
		}
	}
	return false
}

// releaseAround returns a removal of a finalizer that is stored before the call, or that follows although the call's error was dropped.
// Its object is then gone, and nothing is reconciled again.
func releaseAround(c *program.Call, p errflow.Passage) *object.Event {
	f := c.In
	for _, obj := range object.Objects(f) {
		for _, release := range object.Select(f, obj, func(e *object.Event) bool {
			// A loop releases the items that it works on, and not the object that they belong to.
			return e.Releases() && e.Instr != c.Instr && !paths.InCycle(e.Instr.Block()) && (e.Site == nil || !paths.InCycle(e.Site.Block()))
		}) {
			// If the call is what stores the removal, its failure keeps the finalizer.
			writes := object.Select(f, obj, func(e *object.Event) bool {
				return e.Kind == object.Write && !e.API.Status && e.MayFollow(release.Instr)
			})
			if slices.ContainsFunc(writes, func(write *object.Event) bool { return write.Instr == c.Instr }) {
				continue
			}
			if slices.ContainsFunc(writes, func(write *object.Event) bool {
				isBefore := !write.Deferred() && paths.Dominates(release.Instr, c.Instr) && paths.Dominates(write.Instr, c.Instr)
				return isBefore || p.Uses == 0 && !p.Fatal && paths.Reaches(c.Instr, release.Instr)
			}) {
				return release
			}
		}
	}
	return nil
}
