package rewrite

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Point is a place for new statements.
type Point struct {
	stmt  ast.Stmt
	after bool
}

// Before returns the point before a statement and the comment above it.
func Before(stmt ast.Stmt) Point { return Point{stmt, false} }

// After returns the point after a statement and the comment that trails it.
func After(stmt ast.Stmt) Point { return Point{stmt, true} }

// Pos returns the position of the point.
func (p Point) Pos() token.Pos {
	if p.after {
		return p.stmt.End()
	}
	return p.stmt.Pos()
}

// End is the same as Pos. It makes a point a node with nothing in it.
func (p Point) End() token.Pos { return p.Pos() }

// Next returns the statement after a point, or nil at the end of a block.
func (w *Rewriter) Next(p Point) ast.Stmt {
	if !p.after {
		return p.stmt
	} else if rest := w.Following(p.stmt); len(rest) > 0 {
		return rest[0]
	}
	return nil
}

// Insert adds statements that change nothing but new variables.
func (w *Rewriter) Insert(at Point, statements string) {
	if at.after {
		w.editor.InsertAfter(at.stmt, statements)
	} else {
		w.editor.InsertBefore(at.stmt, statements)
	}
}

// Replace puts text that only computes in the place of an expression, or of a part of a literal.
func (w *Rewriter) Replace(expr ast.Expr, splices ...edit.Splice) error {
	for _, s := range splices {
		dropped := w.funcAt(expr.Pos()).Between(s.From, s.To)
		if err := w.Refuse(cmp.Or(dropped.Doing(kube.AnySide), dropped.WritingOutside(nothing)), "has an effect that the fix would drop"); err != nil {
			return err
		}
		w.editor.ReplaceRange(s.From, s.To, s.Text)
	}
	return nil
}

func nothing(effect.Location) bool { return false }

// Snapshot returns the expression for a copy of an object that is taken at pos, to stand for the stored object until a write.
func (w *Rewriter) Snapshot(object ast.Expr, pos token.Pos, write ast.Node) (string, error) {
	location, err := w.Object(object)
	if err != nil {
		return "", err
	}
	if !w.MeansTheSameAt(object, pos) {
		return "", w.Refuse(object, "names a variable that is declared after the first change")
	}
	between := w.OnTheWay(pos, write)
	return w.Text(edit.Operand(object)) + ".DeepCopy()", cmp.Or(
		w.Refuse(between.Renaming(location), "may read or replace the object after it is copied"),
		w.Refuse(between.Sending(w.Info.TypeOf(object)), "may write the object after it is copied"))
}

// Move takes statements that follow each other from their place, and returns their text for another operation to put at pos.
// crossed is what then runs on their other side.
func (w *Rewriter) Move(statements []ast.Stmt, pos token.Pos, crossed effect.Set, splices ...edit.Splice) (string, error) {
	if len(statements) == 0 {
		return "", nil
	}
	moved := w.Effects(edit.Nodes(statements)...)
	if err := cmp.Or(
		w.Refuse(moved.Doing(kube.AnySide), "has an effect whose order matters"),
		w.Refuse(cmp.Or(moved.Interfering(crossed), crossed.Interfering(moved)), "shares memory with the code that would be moved past it"),
	); err != nil {
		return "", err
	}
	span := &ast.BlockStmt{Lbrace: statements[0].Pos(), List: statements, Rbrace: edit.Last(statements).End() - 1}
	if !w.MeansTheSameAt(span, pos) || w.Exits(span) != nil {
		return "", w.Refuse(span, "would mean something else in its new place")
	}
	from, to := w.StartWithComments(span), w.EndWithComment(span)
	w.editor.Delete(from, to)
	return w.Spliced(from, to, splices...), nil
}

// An Overwrite gives some memory new content, which shares nothing with the old.
type Overwrite struct {
	At         Point
	Statements string
	Places     []effect.Location
	// Origin is where the old content starts to count, and Seen is the code after At that must see the new.
	Origin token.Pos
	Seen   effect.Set
}

// Overwrite requires that nothing goes on with the old content under another name.
func (w *Rewriter) Overwrite(o Overwrite) error {
	earlier := w.funcAt(o.Origin).Between(o.Origin, o.At.Pos()).Without(w.DeadEnds(o.Origin, o.At)...)
	for _, place := range o.Places {
		if err := cmp.Or(
			w.Refuse(o.Seen.UsingAlias(place, o.Origin, o.At.Pos()), "would not see the object's new content"),
			w.Refuse(earlier.Leaking(place), "keeps a part of the object, which the fix would replace"),
		); err != nil {
			return err
		}
		if o.Seen.Doing(kube.Unknown|kube.Syncs) != nil {
			if err := w.Refuse(earlier.Giving(place.Plus(effect.Deep)), "may keep a part of the object, which the fix would replace"); err != nil {
				return err
			}
		}
	}
	w.Insert(o.At, o.Statements)
	return nil
}

// MakeMap returns a statement that makes a map of an object if it is nil, or "" if the field is no map.
// The server leaves out an empty map, so a newer object may lack one that the code puts entries into.
func (w *Rewriter) MakeMap(object string, kind types.Type, field effect.Path, pos token.Pos) string {
	t := kube.MapAt(kind, string(field))
	if t == nil {
		return ""
	}
	return fmt.Sprintf("if %s%s == nil {\n%[1]s%[2]s = %s{}\n}", object, field, w.TypeName(pos, t))
}

// MakeMaps is [Rewriter.MakeMap] for each map of the object that code puts entries into. Each starts with a line break.
func (w *Rewriter) MakeMaps(object ast.Expr, code effect.Set) (statements string) {
	location, _ := w.Object(object)
	for _, field := range code.FilledMaps(location) {
		if text := w.MakeMap(w.Text(edit.Operand(object)), w.Info.TypeOf(object), field, object.Pos()); text != "" {
			statements += "\n" + text
		}
	}
	return statements
}

// OnSuccess adds statements that do to some memory what the call did to it before the fix.
func (w *Rewriter) OnSuccess(call *ast.CallExpr, statements string) error {
	if checked, ok := w.CheckedCall(call); ok && checked.Check.Else == nil && w.Leaves(checked.Check.Body.List) {
		w.Insert(After(checked.Check), statements)
		return nil
	}
	ret, ok := w.Parent(call).(*ast.ReturnStmt)
	if !ok || len(ret.Results) != 1 {
		return w.Refuse(call, "has no plain test of its error")
	}
	indent := "\n" + w.Indent(ret.Pos())
	w.editor.ReplaceRange(ret.Pos(), call.Pos(), "if err := ")
	w.editor.Insert(call.End(), "; err != nil {"+indent+"\treturn err"+indent+"}"+indent+statements+indent+"return nil")
	return nil
}

// KeepResult turns `_, err := call()` into `name, err := call()`, so that the code after the check has the result.
func (w *Rewriter) KeepResult(c edit.Checked, name string) {
	pos, call := c.First.Pos(), c.Assign.Rhs[0]
	switch inIf := c.First == ast.Stmt(c.Check); {
	case !inIf && (c.Assign.Tok == token.DEFINE || c.Err.Parent() == w.Scope(pos)):
		w.editor.ReplaceRange(pos, call.Pos(), name+", "+c.Err.Name()+" := ")
	case c.Assign.Tok == token.ASSIGN:
		w.Insert(Before(c.First), "var "+name+" "+w.TypeName(pos, w.Info.TypeOf(c.Assign.Rhs[0]).(*types.Tuple).At(0).Type()))
		w.editor.Replace(c.Assign.Lhs[0], name)
	default:
		// Out of the if statement, the error needs a name that nothing else in the block has.
		err := c.Err.Name()
		if w.Lookup(err, pos) != nil || c.Err.Parent().Parent().Lookup(err) != nil {
			err = w.FreshName(pos, "updateErr")
			for _, use := range w.Uses(c.Err) {
				w.editor.Replace(use, err)
			}
		}
		w.editor.ReplaceRange(pos, call.Pos(), name+", "+err+" := ")
		comments := ""
		for _, comment := range w.Comments(call.End(), c.Check.Cond.Pos()) {
			comments += " " + comment.Text
		}
		w.editor.ReplaceRange(call.End(), c.Check.Cond.Pos(), comments+"\n"+w.Indent(pos)+"if ")
	}
}

// Delete removes a statement and its comments. ran is what it does apart from its defect, which must be nothing.
func (w *Rewriter) Delete(stmt ast.Stmt, ran effect.Set) error {
	if own, _ := w.Statement(stmt); own != stmt {
		return errors.New("the statement to delete is part of another")
	}
	w.editor.Drop(stmt)
	return w.Refuse(w.outlasting(stmt, ran), "has an effect that would be deleted with it")
}

// Discard removes the declaration of a variable that the fix leaves without a use.
func (w *Rewriter) Discard(declaration ast.Stmt) error {
	w.editor.Delete(declaration.Pos(), declaration.End())
	return w.Refuse(w.Busy(0, declaration), "has an effect that would be deleted with it")
}

// outlasting returns the code in a set whose effect goes beyond stmt, or nil.
func (w *Rewriter) outlasting(stmt ast.Stmt, set effect.Set) ast.Node {
	return cmp.Or(set.Doing(kube.AnySide), set.WritingOutside(func(l effect.Location) bool {
		return l.IsOwn() && edit.DeclaredIn(l.Var, stmt) && !is.A[*ast.AssignStmt](stmt) && !is.A[*ast.DeclStmt](stmt)
	}))
}

// Guard puts text in the place of a statement that does nothing but change the mended memory, and runs it only if
// all conditions hold. They join the test of an if statement.
func (w *Rewriter) Guard(stmt ast.Stmt, text string, conditions []string, mended effect.Location) error {
	if err := cmp.Or(
		w.Refuse(w.outlasting(stmt, w.Effects(stmt).Except(mended)), "does more than the fix may skip"),
		w.Refuse(edit.Last(edit.Nodes(w.Exits(stmt))), "would be skipped too"),
	); err != nil {
		return err
	}
	condition := strings.Join(conditions, " && ")
	switch test, _ := stmt.(*ast.IfStmt); {
	case condition == "":
		w.editor.Replace(stmt, text)
	case test != nil && test.Init == nil && test.Else == nil && text == w.Text(stmt) && !isDisjunction(test.Cond):
		w.editor.Insert(test.Cond.Pos(), condition+" && ")
	default:
		end := w.EndWithComment(stmt)
		w.editor.ReplaceStatements(stmt.Pos(), end, fmt.Sprintf("if %s {\n%s%s\n}", condition, text, w.Between(stmt.End(), end)))
	}
	return nil
}

func isDisjunction(cond ast.Expr) bool {
	binary, ok := cond.(*ast.BinaryExpr)
	return ok && binary.Op == token.LOR
}
