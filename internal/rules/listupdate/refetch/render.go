package refetch

import (
	"cmp"
	"errors"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// render puts the retry in the place of the steps from the cut on.
func (l *loop) render() error {
	first := l.steps[l.cut]
	retry := rewrite.Retry{From: l.StartWithComments(first.stmt), Repeated: l.Effects(), Owned: l.isOwned}
	if first == l.writeStep() {
		retry.From = first.stmt.Pos() // its comment stays above the retry
	}
	var lines []string
	for i, s := range l.steps {
		if s.inside {
			retry.Repeated = retry.Repeated.Plus(l.Effects(l.insideCode(s)...).Besides(l.write))
		}
		if i < l.cut && !s.outside {
			retry.Moved = append(retry.Moved, s.stmt)
		} else if i >= l.cut && s.outside {
			lines = append(lines, l.Between(l.StartWithComments(s.stmt), l.EndWithComment(s.stmt)))
		}
	}
	retry.Unused = l.unusedIn(l.outsideCode())
	c := newClosure(l, retry.Repeated)
	if c.updated != "" {
		lines = append(lines, c.updated+" := false")
	}
	call, err := c.source()
	if err := cmp.Or(l.Repeatable(retry.Repeated, l.isOwned), l.checkIdentity(), err); err != nil {
		return err
	}
	retry.To = l.EndWithComment(edit.Last(l.outcome.handling))
	text := l.Spliced(l.writeStep().stmt.Pos(), retry.To, l.frame(call, c.updated)...)
	if i := slices.IndexFunc(l.steps[l.cut:], func(s *step) bool { return s.opens != nil }); i >= 0 {
		// The rest of the write's block comes out of the ifs that move into the retry.
		if slices.ContainsFunc(l.steps[l.cut:], func(s *step) bool { return s.opens != nil && len(l.Following(s.stmt)) > 0 }) {
			return errors.New("the test before the write would move into the retry, but other code follows it")
		}
		text += strings.TrimRight(l.Between(retry.To, l.writeStep().block.Rbrace), " \t\n")
		retry.To = l.steps[l.cut+i].stmt.End()
	}
	retry.Text = strings.Join(append(lines, text), "\n")
	return l.Repeat(retry)
}

// outsideCode returns what is left of the loop's body around the retry.
func (l *loop) outsideCode() []ast.Node {
	code := l.afterWrite()
	for _, s := range l.steps {
		if s.outside {
			code = append(code, s.all()...)
		}
	}
	return code
}

// unusedIn returns the variables that a step declares both outside the retry and in it, and that code has no use for.
func (l *loop) unusedIn(code []ast.Node) (unused []*ast.Ident) {
	for _, s := range l.steps[:l.cut] {
		assign, ok := s.code[0].(*ast.AssignStmt)
		if !ok || !s.inside || !s.outside || assign.Tok != token.DEFINE {
			continue
		}
		for _, target := range assign.Lhs {
			if v := l.Var(target); v != nil && edit.DeclaredIn(v, assign) && !l.Mentions(v, code...) {
				unused = append(unused, target.(*ast.Ident))
			}
		}
	}
	return unused
}

// isOwned reports whether each attempt starts some memory afresh: it is the item, or a variable that the retry declares.
func (l *loop) isOwned(at effect.Location) bool {
	return at.Var == l.list.variable || l.item.named(at.Var) != nil || at.Var.Pos() == l.list.call.Syntax().Pos() && at.Var.Name() == "" ||
		at.IsOwn() && slices.ContainsFunc(l.steps, func(s *step) bool {
			return s.inside && slices.ContainsFunc(s.all(), func(n ast.Node) bool { return edit.DeclaredIn(at.Var, n) })
		})
}

// checkIdentity requires that the object which is written is still the one that was read.
func (l *loop) checkIdentity() error {
	for _, s := range l.steps[l.cut:] {
		for _, object := range l.item.objects() {
			if s.inside && !edit.DeclaredIn(object.Var, s.stmt) && l.effects(s).Renaming(object) != nil {
				return l.Refuse(l.effects(s).Renaming(object), "may give the item another name or version")
			}
		}
	}
	return nil
}

// frame returns the splices that put the retry in the write's statement, and keep the code for a written item from running for any other.
func (l *loop) frame(retry, updated string) []edit.Splice {
	o := &l.outcome
	splices := []edit.Splice{edit.Replacing(l.write, retry)}
	insert := func(pos token.Pos, text string) []edit.Splice {
		return append(splices, edit.Splice{From: pos, To: pos, Text: text})
	}
	if l.isTyped() && o.assign != nil {
		splices = append(splices, edit.Splice{From: o.assign.Pos(), To: edit.Last(o.assign.Lhs).Pos()})
	}
	skip := "if !" + updated + " {\ncontinue\n}"
	switch {
	case updated == "":
		return splices
	case l.NilTest(o.check.Cond, token.EQL) != nil && len(o.rest) == 0:
		return insert(o.check.Cond.End(), " && "+updated)
	case l.NilTest(o.check.Cond, token.EQL) != nil:
		return insert(o.check.Cond.Pos(), l.Text(o.check.Cond)+" && !"+updated+" {\ncontinue\n} else if ")
	case o.check.Else == nil && l.Leaves(o.check.Body.List):
		return insert(l.EndWithComment(o.check), "\n"+skip)
	}
	return insert(o.check.Body.End(), " else "+skip)
}

// readsCache reports whether the Get must go to the lister, because a loop
// over a cache may not turn into a request for each item that needs no write.
func (l *loop) readsCache() bool { return l.list.call.API.Style == kube.Cache && l.hoists() }
