package brokenretry

import (
	"cmp"
	"errors"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// An attempt is the literal that a retry runs, with the write in it, as the fixes see it.
type attempt struct {
	*rewrite.Rewriter
	retry
	block  *ast.BlockStmt
	expr   ast.Expr // the written object
	object effect.Location
}

// fixer runs mend on a retry whose body is a literal that updates the object in a variable.
func (r retry) fixer(mend func(attempt) (string, error)) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		literal, ok := r.body.Syntax().(*ast.FuncLit)
		if !ok || r.call.Syntax() == nil || w.Parent(literal) != ast.Node(r.call.Syntax()) || r.write.API.Verb == 0 || r.write.In != r.body {
			return "", errors.New("the write is not in a function literal that the retry is given")
		}
		if r.write.API.Subresource {
			return "", errors.New("the write goes to a subresource other than the status")
		}
		a := attempt{Rewriter: w, retry: r, block: literal.Body, expr: r.write.ArgSyntax(r.write.API.Object)}
		if w.Var(a.expr) == nil {
			return "", errors.New("the written object is in no variable")
		}
		a.object = effect.ObjectIn(w.Var(a.expr))
		return mend(a)
	}
}

// wrap turns the %v or %s that hides the write's error into %w. The body then runs again for the first time.
func (a attempt) wrap() (string, error) {
	operands := errflow.Flatteners(a.body, a.write)
	if len(operands) != 1 || operands[0].Call.Syntax().Ellipsis.IsValid() {
		return "", errors.New("the error is hidden by something other than one call to Errorf")
	}
	if !kube.UnwrapsErrors(a.write.API, a.write.Signature(), a.Info.TypeOf(a.write.ArgSyntax(0))) {
		return "", errors.New("the retry may not find a conflict inside a wrapped error, which needs apimachinery v0.19")
	}
	call, i := operands[0].Call.Syntax(), operands[0].Index
	format := a.Text(call.Args[0])
	verbs, ok := errflow.FormatVerbs(format)
	if _, isLiteral := call.Args[0].(*ast.BasicLit); !isLiteral || !ok || i < 1 || i > len(verbs) || strings.Contains(format, "%w") || strings.Contains(format, "\n") ||
		!slices.Contains([]string{"%v", "%s"}, format[verbs[i-1]-1:verbs[i-1]+1]) {
		return "", errors.New("the format is no plain literal with %v or %s for the error, and no %w")
	}
	verb := call.Args[0].Pos() + token.Pos(verbs[i-1])
	splices := []edit.Splice{{From: verb, To: verb + 1, Text: "w"}}
	err := call.Args[i]
	if inner := edit.MethodCall(err, "Error"); inner != nil {
		splices, err = append(splices, edit.Replacing(err, a.Text(inner))), inner
	}
	if !kube.IsError(a.Info.TypeOf(err)) {
		return "", errors.New("the error is turned into text before Errorf gets it")
	}
	_, rerunErr := a.Reruns(a.block, a.write.Syntax(), a.object)
	return "Wrap the error with %w", cmp.Or(rerunErr, a.Replace(call, splices...))
}

// writeFresh passes the object that the retry read to the write.
func (a attempt) writeFresh(read *program.Call) (string, error) {
	var fresh ast.Expr
	if checked, ok := a.CheckedCall(read.Syntax()); ok && a.Leaves(checked.Check.Body.List) && read.API.Style == a.write.API.Style {
		if fresh = checked.Assign.Lhs[0]; read.API.Style == kube.Runtime {
			fresh = read.ArgSyntax(read.API.Object)
		}
	}
	if a.Var(fresh) == nil || a.write.API.Verb != kube.Update || !a.MeansTheSameAt(fresh, a.expr.Pos()) || !a.readsSameObject(read) {
		return "", errors.New("nothing shows that the read gives the same object as the one that is written")
	}
	latest := effect.ObjectIn(a.Var(fresh))
	_, err := a.Reruns(a.block, a.write.Syntax(), latest)
	changes := a.OnTheWay(read.Syntax().End(), a.write.Syntax())
	err = cmp.Or(err, a.Refuse(changes.Renaming(latest), "may make the fresh object another one"))
	if err == nil && changes.Writing(latest.Plus(effect.Deep)) == nil {
		err = errors.New("the retry makes no change to the fresh object")
	}
	description := "Write the object that was just read"
	if !a.carriesStatus(fresh) {
		err = cmp.Or(err, a.Refuse(a.sinceRead().Writing(a.object.Plus(effect.Deep)), "may change the old object, which would no longer be sent"))
		if !a.object.IsOwn() {
			description += ". A change that a caller has made to " + a.object.Var.Name() + " is no longer sent"
		}
	}
	stmt, _ := a.Statement(a.call.Syntax())
	if a.write.API.Style == kube.Runtime && (!a.object.IsOwn() || a.Later(rewrite.After(stmt), a.object.Var.Pos()).Without(stmt).UsingContent(a.object) != nil) {
		err = cmp.Or(err, a.OnSuccess(a.write.Syntax(), a.valueOf(a.expr)+" = "+a.valueOf(fresh))) // it used to get the answer
	}
	return description, cmp.Or(err, a.Replace(a.expr, edit.Replacing(a.expr, a.Text(fresh))))
}

func (a attempt) valueOf(pointer ast.Expr) string {
	if edit.Operand(pointer) != pointer {
		return a.Text(edit.Operand(pointer))
	}
	return "*" + a.Text(pointer)
}

// carriesStatus reports whether the write sends only a status, which the body always takes whole from the old object.
func (a attempt) carriesStatus(fresh ast.Expr) bool {
	want := a.Text(edit.Operand(fresh)) + ".Status = " + a.Text(edit.Operand(a.expr)) + ".Status"
	return a.write.API.Status && slices.ContainsFunc(a.block.List, func(s ast.Stmt) bool { return s.End() < a.expr.Pos() && a.Text(s) == want })
}

// readsSameObject reports whether the read takes its name and namespace from the written object.
func (a attempt) readsSameObject(read *program.Call) bool {
	old := a.Text(edit.Operand(a.expr))
	isField := func(expr ast.Expr, field string) bool {
		return slices.Contains([]string{old + "." + field, old + ".Get" + field + "()", old + ".ObjectMeta." + field}, a.Text(expr)) && a.Mentions(a.object.Var, expr)
	}
	args := read.Syntax().Args
	if read.API.Style == kube.Typed {
		return a.Text(read.ArgSyntax(0)) == a.Text(a.write.ArgSyntax(0)) && a.MeansTheSameAt(read.ArgSyntax(0), a.expr.Pos()) &&
			len(args) > 1 && isField(args[len(args)-2], "Name")
	}
	key := args[1]
	if v := a.Var(key); v != nil && len(a.Uses(v)) > 0 && a.Effects(a.DeclAt(key.Pos())).Visibly().Without(&ast.Ident{NamePos: v.Pos(), Name: v.Name()}).Writing(effect.Location{Var: v}) == nil {
		if first := a.firstRead(); first != nil && a.Var(first.Syntax().Args[1]) == v {
			return true
		}
		key, _ = a.Definition(v)
	}
	switch key := key.(type) {
	case *ast.CallExpr:
		return kube.IsKeyOf(a.Callee(key)) && a.Var(key.Args[0]) == a.object.Var
	case *ast.CompositeLit:
		return len(key.Elts) == 2 && !slices.ContainsFunc(key.Elts, func(element ast.Expr) bool {
			pair, ok := element.(*ast.KeyValueExpr)
			return !ok || !isField(pair.Value, a.Text(pair.Key))
		})
	}
	return false
}

// firstRead returns the one Get before the retry that the written object comes from, or nil.
func (a attempt) firstRead() *program.Call {
	outer := a.call.In
	versions := memory.Versions(outer, a.written, a.call.Instr)
	if len(versions) == 0 || slices.ContainsFunc(versions, func(s memory.Provenance) bool { return s.Via != versions[0].Via || s.Sharing != memory.Same }) {
		return nil
	}
	if read := versions[0].Via; read != nil && read.API.Verb == kube.Get && read.API.Style != kube.Cache && read.In == outer && read.Syntax() != nil {
		return read
	}
	return nil
}

// sinceRead returns what runs before the retry, since the function got the written object.
func (a attempt) sinceRead() effect.Set {
	from := a.object.Var.Pos() + token.Pos(len(a.object.Var.Name()))
	if read := a.firstRead(); read != nil {
		from = read.Syntax().End()
	}
	return a.OnTheWay(from, a.call.Syntax())
}
