package brokenretry

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// wrap turns the %v or %s that hides the write's error into %w.
// It is withheld if the error is hidden in any other way, or in a helper.
func (r retry) wrap(write *flow.Call) *analysis.SuggestedFix {
	operands := r.body.Flatteners(write)
	e := edit.New(r.pass.Pass, write.Instr.Pos())
	if e == nil || len(operands) != 1 || write.API.Verb == 0 {
		return nil
	}
	call, i := operands[0].Call.Syntax(), operands[0].Index
	format, ok := call.Args[0].(*ast.BasicLit)
	if !ok || call.Ellipsis.IsValid() || strings.Contains(format.Value, "%w") {
		return nil // a second %w needs Go 1.20
	}
	text := e.Between(format.Pos(), format.End())
	verbs, ok := flow.FormatVerbs(text)
	if !ok || i < 1 || i > len(verbs) || strings.Contains(text, "\n") {
		return nil
	}
	if message, ok := call.Args[i].(*ast.CallExpr); ok && len(message.Args) == 0 {
		if method, ok := message.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Error" {
			e.Replace(message, e.Text(method.X))
		}
	} else if !kube.IsError(e.Info.TypeOf(call.Args[i])) {
		return nil
	}
	percent := strings.LastIndexByte(text[:verbs[i-1]], '%')
	e.ReplaceRange(format.Pos()+token.Pos(percent), format.Pos()+token.Pos(verbs[i-1]+1), "%w")
	return e.Fix("Wrap the error with %w")
}

// writeFresh passes the object that the retry read to the write.
// It is withheld unless the body changes that object, and only that one.
func (r retry) writeFresh(write, read *flow.Call) *analysis.SuggestedFix {
	e := edit.New(r.pass.Pass, write.Instr.Pos())
	if e == nil || read.API.Style == kube.Cache || write.API.Verb != kube.Update {
		return nil
	}
	fresh, expr := []flow.Ref{read.ResultRef()}, ast.Expr(nil)
	if read.API.Style == kube.Runtime {
		fresh, expr = r.body.Refs(read.Args[read.API.Object]), read.ArgSyntax(read.API.Object)
	} else if checked, ok := e.CheckedCall(read.Syntax()); ok {
		expr = checked.Assign.Lhs[0]
	}
	old, written := write.ArgSyntax(write.API.Object), r.written(write)
	if expr == nil || old == nil || len(fresh) != 1 || len(written) != 1 || edit.Variable(e.Info, expr) == nil || !e.MeansTheSameAt(expr, old.Pos()) ||
		!areAllSentBy(write, r.changes(fresh[0])) || r.changes(written[0]) != nil || !r.readsSameObject(e, read, old) {
		return nil
	}
	// A change made before the retry must be one that the body carries over.
	for _, change := range r.pendingChanges(written[0]) {
		if !slices.ContainsFunc(r.changes(fresh[0]), func(c *flow.Event) bool { return change.Field.Within(c.Field) }) {
			return nil
		}
	}
	e.Replace(old, e.Text(expr))
	return e.Fix("Write the object that was just read")
}

// readsSameObject reports whether the read takes its name from the written object.
func (r retry) readsSameObject(e *edit.Editor, read *flow.Call, written ast.Expr) bool {
	return len(edit.Uses(e.Info, read.Syntax(), edit.Variable(e.Info, written))) > 0
}

func (r retry) changes(object flow.Ref) []*flow.Event {
	return r.body.Select(object, func(e *flow.Event) bool { return e.Kind == flow.Change && e.IsContent() })
}

// areAllSentBy reports whether there are changes, and only in the part of the object that the write sends.
func areAllSentBy(write *flow.Call, changes []*flow.Event) bool {
	return len(changes) > 0 && !slices.ContainsFunc(changes, func(e *flow.Event) bool { return e.Field.In(kube.Status) != write.API.Status })
}

// addRead starts the body with a Get of the written object. It is withheld unless the whole
// change is inside the body or can be moved there, since the Get wipes any other. A test of the
// object before the retry is part of the change: after a conflict it may no longer hold.
func (r retry) addRead(write *flow.Call) *analysis.SuggestedFix {
	literal, isLiteral := r.body.Syntax().(*ast.FuncLit)
	written := r.written(write)
	e := edit.New(r.pass.Pass, write.Instr.Pos())
	if e == nil || !isLiteral || write.API.Verb != kube.Update || len(written) != 1 || r.isConsulted(written[0]) {
		return nil
	}
	first, object, client := literal.Body.List[0], write.ArgSyntax(write.API.Object), write.ArgSyntax(0)
	if status, ok := client.(*ast.CallExpr); ok && write.API.Style == kube.Runtime && write.API.Status {
		if method, ok := status.Fun.(*ast.SelectorExpr); ok {
			client = method.X
		}
	}
	if object == nil || client == nil || edit.Variable(e.Info, object) == nil || !e.MeansTheSameAt(object, first.Pos()) || !e.MeansTheSameAt(client, first.Pos()) {
		return nil
	}
	moved := r.findHoisted(e, edit.Variable(e.Info, object), written[0], client, first.Pos())
	if !areAllSentBy(write, slices.Concat(r.changes(written[0]), moved.changes)) || !r.isAsRead(written[0], moved.changes) {
		return nil
	}
	get := kube.Method(e.Info.TypeOf(client), "Get")
	if get == nil || e.Between(literal.Body.Lbrace, first.Pos()) == "{ " {
		return nil
	}
	var args []string
	if kube.IsContext(get.Signature().Params().At(0).Type()) {
		if ctx := write.ArgSyntax(1); kube.IsContext(e.Info.TypeOf(ctx)) && e.MeansTheSameAt(ctx, first.Pos()) {
			args = append(args, e.Text(ctx))
		} else {
			return nil
		}
	}
	name := e.Text(edit.Operand(object))
	if write.API.Style == kube.Runtime {
		pkg := e.Import(first.Pos(), kube.ClientPath, "client", "ctrlclient")
		key := fmt.Sprintf("%sObjectKey{Namespace: %s.GetNamespace(), Name: %[2]s.GetName()}", pkg, name)
		if e.Declares(kube.ClientPath, "Object", get) { // from v0.7, where this function lost its error
			key = fmt.Sprintf("%sObjectKeyFromObject(%s)", pkg, e.Text(object))
		}
		e.InsertBefore(first, fmt.Sprintf("if err := %s.Get(%s); err != nil {\nreturn err\n}\n%s", e.Text(client), strings.Join(append(args, key, e.Text(object)), ", "), moved.cut(e)))
		return e.Fix("Read the object at the start of each attempt")
	}
	if get.Signature().Params().Len() != len(args)+2 || !kube.Is(get.Signature().Params().At(len(args)+1).Type(), kube.MetaPath, "GetOptions") {
		return nil
	}
	args = append(args, name+".GetName()", e.Import(first.Pos(), kube.MetaPath, "metav1")+"GetOptions{}")
	latest, err, target := e.FreshName(first.Pos(), "latest"), e.FreshName(first.Pos(), "getErr"), name+" = "
	if edit.Operand(object) != object {
		target += "*"
	}
	e.InsertBefore(first, fmt.Sprintf("%s, %s := %s.Get(%s)\nif %[2]s != nil {\nreturn %[2]s\n}\n%[5]s%[1]s\n%[6]s",
		latest, err, e.Text(client), strings.Join(args, ", "), target, moved.cut(e)))
	return e.Fix("Read the object at the start of each attempt")
}

// moveAfterRead moves a change from before the retry to after the Get that wipes it.
// It is withheld unless that Get opens the body and the whole change can be moved.
func (r retry) moveAfterRead(write *flow.Call, read ir.Instruction) *analysis.SuggestedFix {
	literal, isLiteral := r.body.Syntax().(*ast.FuncLit)
	get, written := r.body.CallOf(read), r.written(write)
	e := edit.New(r.pass.Pass, write.Instr.Pos())
	if e == nil || !isLiteral || get == nil || get.API.Style != kube.Runtime || write.API.Verb != kube.Update || len(written) != 1 || r.isConsulted(written[0]) {
		return nil
	}
	checked, ok := e.CheckedCall(get.Syntax())
	variable := edit.Variable(e.Info, write.ArgSyntax(write.API.Object))
	if !ok || !checked.Leaves() || checked.First != literal.Body.List[0] || variable == nil {
		return nil
	}
	moved := r.findHoisted(e, variable, written[0], get.Syntax(), literal.Body.Rbrace)
	if !areAllSentBy(write, moved.changes) || slices.ContainsFunc(r.pendingChanges(written[0]), func(c *flow.Event) bool { return !slices.Contains(moved.changes, c) }) {
		return nil
	}
	e.InsertAfter(checked.Check, moved.cut(e))
	return e.Fix("Make the change after the read")
}

// isAsRead reports whether the function around the retry read the object itself and has made no change since but the given ones.
func (r retry) isAsRead(object flow.Ref, allowed []*flow.Event) bool {
	f := r.call.In
	versions := f.Versions([]flow.Ref{object}, r.call.Instr)
	return len(versions) > 0 && !f.Escapes(object) &&
		!slices.ContainsFunc(versions, func(s flow.Source) bool {
			return !s.Is(kube.Get) || s.Via.API.Verb == 0 || s.Via.In != f || !s.Ref.Within(object)
		}) &&
		!slices.ContainsFunc(f.Events(object), func(e *flow.Event) bool {
			return e.Instr != r.call.Instr && e.Alters("") && e.IsContent() && !e.Initial && !slices.Contains(allowed, e) && flow.Reaches(e.Instr, r.call.Instr)
		})
}

// isConsulted reports whether the function around the retry looks at the object's content before the retry.
func (r retry) isConsulted(object flow.Ref) bool {
	f := r.call.In
	for instr := range f.Instructions() {
		if instr != r.call.Instr && flow.Reaches(instr, r.call.Instr) && f.LooksAt(instr, object) {
			return true
		}
	}
	return false
}
