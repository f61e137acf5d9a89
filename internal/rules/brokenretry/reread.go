package brokenretry

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// addRead starts the body with a Get of the written object. The Get wipes any change from outside the body, so
// the object must be as it was read. A test of it counts as a change: after a conflict it may no longer hold.
func (a attempt) addRead() (string, error) {
	if a.write.API.Verb != kube.Update {
		return "", errors.New("the write is a patch, which may be meant to fail if the object has changed")
	}
	if a.firstRead() == nil {
		return "", errors.New("the object may come with changes, which a Get would wipe")
	}
	first := a.block.List[0]
	read, err := a.spellRead(first.Pos())
	before, rerunErr := a.Reruns(a.block, a.write.Syntax(), a.object)
	moved, moveErr := a.moveChanges(first.Pos(), a.Effects())
	if err := cmp.Or(err, rerunErr, moveErr, a.Refuse(before.Renaming(a.object), "may make the object another one")); err != nil {
		return "", err
	}
	seen := a.Effects(a.block)
	if a.write.API.Style == kube.Typed { // whose write left the object alone
		stmt, _ := a.Statement(a.call.Syntax())
		seen = seen.Plus(a.Later(rewrite.After(stmt), a.object.Var.Pos()))
	}
	return "Read the object at the start of each attempt", a.Overwrite(rewrite.Overwrite{
		At: rewrite.Before(first), Statements: read + a.MakeMaps(a.expr, before) + "\n" + moved,
		Places: []effect.Location{{Var: a.object.Var}}, Origin: a.DeclAt(first.Pos()).Pos(), Seen: seen,
	})
}

// spellRead returns the statements that read the written object again, with the client and the context of the write.
func (a attempt) spellRead(pos token.Pos) (string, error) {
	client := a.write.ArgSyntax(0)
	if a.write.API.Style == kube.Runtime && a.write.API.Status {
		client = edit.MethodCall(client, "Status")
	}
	if client == nil || !a.MeansTheSameAt(client, pos) || !a.MeansTheSameAt(a.expr, pos) {
		return "", errors.New("the client or the object is not at hand where an attempt starts")
	}
	name := a.Text(edit.Operand(a.expr))
	get := rewrite.Get{Reader: a.Text(client), ReaderType: a.Info.TypeOf(client), Kind: a.Info.TypeOf(a.expr), Of: name, OfPointer: a.Text(a.expr), At: pos}
	if ctx := a.write.ArgSyntax(1); kube.IsContext(a.Info.TypeOf(ctx)) && a.MeansTheSameAt(ctx, pos) {
		get.Context = a.Text(ctx)
	}
	call, fills, err := a.SpellGet(get, a.Text(a.expr))
	if fills {
		return fmt.Sprintf("if err := %s; err != nil {\nreturn err\n}", call), err
	}
	latest, getErr := a.FreshName(pos, "latest"), a.FreshName(pos, "getErr")
	return fmt.Sprintf("%s, %s := %s\nif %[2]s != nil {\nreturn %[2]s\n}\n%[4]s = *%[1]s", latest, getErr, call, a.valueOf(a.expr)), err
}

// moveAfterRead moves a change from before the retry to after the Get that wipes it.
func (a attempt) moveAfterRead(read ir.Instruction) (string, error) {
	get := a.body.CallOf(read)
	if get == nil || get.API.Style != kube.Runtime || a.write.API.Verb != kube.Update {
		return "", errors.New("the read is in a helper, or is a typed client's")
	}
	checked, ok := a.CheckedCall(get.Syntax())
	if !ok || checked.Check.Else != nil || !a.Leaves(checked.Check.Body.List) || checked.First != a.block.List[0] {
		return "", errors.New("the read, with a plain test of its error, is not the first thing that the retry does")
	}
	at := rewrite.After(checked.Check)
	moved, err := a.moveChanges(a.block.Rbrace, a.Effects(checked.First, checked.Check).Besides(get.Syntax()))
	if err == nil && moved == "" {
		err = errors.New("the change is not a plain assignment right before the retry")
	}
	if err := cmp.Or(err, a.Refuse(a.OnTheWay(at.Pos(), a.write.Syntax()).UsingContent(a.object), "would see the change")); err != nil {
		return "", err
	}
	return "Make the change after the read", a.Overwrite(rewrite.Overwrite{At: at, Statements: moved, Origin: at.Pos()})
}

// moveChanges takes the assignments to the object from right before the retry, and returns their text.
// Nothing else may have used the object's content since it was read.
func (a attempt) moveChanges(to token.Pos, crossed effect.Set) (string, error) {
	stmt, list := a.Statement(a.call.Syntax())
	end := slices.Index(list, stmt)
	start := end
	for _, runsAtOnce := a.call.Instr.(*ir.Call); runsAtOnce && start > 0 && a.startsWith(stmt) && a.isPlainChange(list[start-1]); {
		start--
	}
	moved := list[start:end]
	others := a.sinceRead().Without(edit.Nodes(moved)...).Without(a.Logs(a.Body(stmt))...)
	if err := a.Refuse(others.UsingContent(a.object), "depends on the object or changes it, and the retry would not repeat that"); err != nil {
		return "", err
	}
	args := a.call.Syntax().Args
	return a.Move(moved, to, crossed.Plus(a.Effects(edit.Nodes(args[:len(args)-1])...)))
}

// startsWith reports whether the retry is the first thing that its statement runs, and always runs.
func (a attempt) startsWith(stmt ast.Stmt) bool {
	parent := a.Parent(a.call.Syntax())
	if test, ok := stmt.(*ast.IfStmt); ok {
		stmt = test.Init
	}
	return parent == ast.Node(stmt) && a.OnTheWay(stmt.Pos(), a.call.Syntax()).Doing(kube.AnySide) == nil
}

// isPlainChange reports whether stmt assigns a field that the write sends a scalar that every attempt finds the same.
// A list or a map would undo other writers' entries, and a fresh object may lack a pointer on the way to the field.
func (a attempt) isPlainChange(stmt ast.Stmt) bool {
	assign, ok := stmt.(*ast.AssignStmt)
	if !ok || assign.Tok != token.ASSIGN || len(assign.Lhs) != 1 {
		return false
	}
	var top string
	for field, ok := assign.Lhs[0].(*ast.SelectorExpr); ok && top == ""; field, ok = field.X.(*ast.SelectorExpr) {
		if a.Var(field.X) == a.object.Var {
			top = field.Sel.Name
		} else if _, inStruct := a.Info.TypeOf(field.X).Underlying().(*types.Struct); !inStruct {
			return false
		}
	}
	_, isScalar := a.Info.TypeOf(assign.Lhs[0]).Underlying().(*types.Basic)
	value := a.Effects(assign.Rhs[0])
	return top != "" && isScalar && (top == kube.Status) == a.write.API.Status && a.Effects(stmt).Renaming(a.object) == nil &&
		value.UsingContent(a.object) == nil && a.Effects(a.block).Interfering(value) == nil
}
