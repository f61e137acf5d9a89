package refetch

import (
	"cmp"
	"errors"
	"go/ast"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A plan divides the loop's body between the retry and the code around it.
type plan struct {
	cut     int          // the retry takes the place of this step and all after it
	locals  []*types.Var // what the steps declare, apart from the item's names
	derived map[*types.Var]bool
	// storesBack is set if code after the write looks at the item, which must then be the one that was sent.
	storesBack bool
	// sharedCopy declares the written copy, if such code looks at that. The retry then assigns the same variable.
	sharedCopy *ast.AssignStmt
}

func (l *loop) makePlan() error {
	l.findDerived()
	l.cut = slices.IndexFunc(l.steps, func(s *step) bool { return s == l.writeStep() || l.copiesInPlace(s) || l.changesItem(s) })
	l.findInside()
	l.findOutside()
	return cmp.Or(l.checkNames(), l.checkOutside(), l.checkSkips(), l.checkLocals(), l.findStoreBack())
}

// effects returns what a step does on the way to the write.
func (l *loop) effects(s *step) effect.Set { return l.Effects(s.code...).Besides(l.write) }

func (l *loop) changesItem(s *step) bool {
	return !l.item.defines(s) && slices.ContainsFunc(l.item.objects(), func(object effect.Location) bool {
		return !edit.DeclaredIn(object.Var, s.stmt) && l.effects(s).Writing(object.Plus(effect.Deep)) != nil
	})
}

func (l *loop) usesContent(code effect.Set) ast.Node {
	for _, object := range l.item.objects() {
		if use := code.UsingContent(object); use != nil {
			return use
		}
	}
	return nil
}

// localsWritten returns the variables of the steps that s declares, assigns or changes through.
func (l *loop) localsWritten(s *step) []*types.Var {
	return slices.DeleteFunc(slices.Clone(l.locals), func(v *types.Var) bool {
		return v.Pos() >= s.stmt.End() || l.effects(s).Writing(effect.Location{Var: v, Path: effect.Deep}) == nil
	})
}

func (l *loop) localsMentioned(nodes ...ast.Node) []*types.Var {
	return slices.DeleteFunc(slices.Clone(l.locals), func(v *types.Var) bool { return !l.Mentions(v, nodes...) })
}

func (l *loop) findDerived() {
	l.derived = map[*types.Var]bool{}
	for _, s := range l.steps[:len(l.steps)-1] {
		if l.item.defines(s) {
			continue
		}
		for _, id := range edit.Find[*ast.Ident](s.stmt) {
			if v, ok := l.Info.Defs[id].(*types.Var); ok && v.Parent() != nil && v.Parent().Contains(l.write.Pos()) && id.Pos() < edit.Last(s.code).End() {
				l.locals = append(l.locals, v)
			}
		}
		s.derived = l.usesContent(l.effects(s)) != nil || l.anyDerived(l.localsMentioned(s.code...))
		for _, v := range l.localsWritten(s) {
			l.derived[v] = l.derived[v] || s.derived
		}
	}
}

func (l *loop) anyDerived(vars []*types.Var) bool {
	return slices.ContainsFunc(vars, func(v *types.Var) bool { return l.derived[v] })
}

// findInside works back from the write, and takes into the retry the filters and what the steps in it need.
func (l *loop) findInside() {
	needed := map[*types.Var]bool{} // each attempt must work them out again
	for i, s := range slices.Backward(l.steps) {
		written := l.localsWritten(s)
		s.inside = !l.item.defines(s) && !l.copiesInPlace(s) && (i >= l.cut && !l.isAside(i) || s.derived && l.isFilter(s) ||
			slices.ContainsFunc(written, func(v *types.Var) bool { return needed[v] }))
		if !s.inside {
			continue
		}
		for _, v := range l.localsMentioned(l.insideCode(s)...) {
			needed[v] = needed[v] || l.derived[v]
		}
		for _, v := range written {
			needed[v] = true
		}
	}
}

// insideCode returns what the retry runs of a step. A filter that also runs outside has logged there.
func (l *loop) insideCode(s *step) []ast.Node {
	if slices.Index(l.steps, s) < l.cut {
		return s.code
	}
	return s.all()
}

// isAside reports whether the i'th step reports or counts, whatever the item holds, and can do so once before the retry.
func (l *loop) isAside(i int) bool {
	s, passed := l.steps[i], l.steps[l.cut:i]
	if s == l.writeStep() || s.derived || l.isFilter(s) || slices.ContainsFunc(passed, l.isFilter) || len(l.localsMentioned(s.stmt)) > 0 {
		return false
	}
	own := l.effects(s)
	return l.Busy(0, s.stmt) != nil && own.Doing(kube.AnySide&^kube.Reports) == nil && !slices.ContainsFunc(passed, func(p *step) bool {
		return own.Interfering(l.effects(p)) != nil || l.effects(p).Interfering(own) != nil
	})
}

// findOutside keeps outside the retry the steps before the cut, but for those that only compute what the retry needs.
func (l *loop) findOutside() {
	later := l.afterWrite()
	isUsed := func(v *types.Var) bool {
		return slices.ContainsFunc(l.Uses(v), func(use *ast.Ident) bool {
			return !edit.Within(use, l.write) && slices.ContainsFunc(later, func(n ast.Node) bool { return edit.Within(use, n) })
		})
	}
	for i, s := range slices.Backward(l.steps[:len(l.steps)-1]) {
		switch written := l.localsWritten(s); {
		case l.copiesInPlace(s):
		case !s.inside:
			s.outside = true
		case i < l.cut:
			s.outside = l.isFilter(s) || slices.ContainsFunc(written, isUsed)
		}
		if s.outside {
			later = append(later, s.all()...)
		}
	}
}

// checkNames requires that the code cannot tell the item's names apart, since the retry has one object for them all.
func (l *loop) checkNames() error {
	for i, s := range l.steps {
		if l.item.defines(s) {
			if i > l.cut {
				return l.Refuse(s.stmt, "gives the item another name after its first change")
			}
			continue
		}
		keepsReference := slices.ContainsFunc(l.localsWritten(s), func(v *types.Var) bool { return !program.IsBasic(v.Type()) && !kube.IsError(v.Type()) })
		for _, use := range l.uses(s.code...) {
			n := l.nameOf(use)
			if n != l.item.source && !(n.inList && l.item.source.inList) && (i >= l.cut || keepsReference) && !l.isIdentity(use) {
				return l.Refuse(use, "is of another copy of the item than the one that is written")
			}
		}
	}
	return nil
}

func (l *loop) isIdentity(use ast.Node) bool {
	field, ok := l.Parent(use).(*ast.SelectorExpr)
	return ok && slices.Contains([]string{"Name", "Namespace", "UID", "GetName", "GetNamespace", "GetUID"}, field.Sel.Name)
}

// checkOutside requires that what runs only once acts on nothing that may be out of date, and changes nothing that is repeated.
func (l *loop) checkOutside() error {
	repeated := l.Effects()
	for _, s := range l.steps[:l.cut] {
		own := l.effects(s)
		if s.inside {
			repeated = repeated.Plus(own)
			continue
		}
		if s.derived {
			acts := cmp.Or(own.Doing(kube.AnySide&^kube.Reports), own.WritingOutside(l.isLocal))
			if err := l.Refuse(acts, "acts on the listed item, which may be out of date"); err != nil {
				return err
			}
		}
		if err := l.Refuse(own.Interfering(repeated), "may change what the loop's filter looks at"); err != nil && !l.item.defines(s) {
			return err
		}
	}
	return nil
}

func (l *loop) isLocal(at effect.Location) bool { return at.IsOwn() && edit.DeclaredIn(at.Var, l.body) }

// checkLocals requires that code after the write uses no variable that only the retry has the right value of.
func (l *loop) checkLocals() error {
	for _, v := range l.locals {
		isRedone := slices.ContainsFunc(l.steps, func(s *step) bool { return s.inside && !s.outside && slices.Contains(l.localsWritten(s), v) })
		isGone := !slices.ContainsFunc(l.steps, func(s *step) bool { return s.outside && edit.DeclaredIn(v, s.stmt) })
		_, declaration := l.Definition(v)
		short, isShort := declaration.(*ast.AssignStmt)
		for _, use := range l.Uses(v) {
			switch {
			case use.Pos() < l.writeStep().stmt.Pos() || edit.Within(use, l.write):
			case isGone:
				return l.Refuse(use, "needs a variable that would move into the retry")
			case v == l.outcome.err, v == l.item.copied && l.isIdentity(use):
			case v == l.item.copied && isShort:
				l.sharedCopy = short
			case isRedone && !l.isLogged(use, l.outcome.onFailure), l.derived[v] && !l.isLogged(use, l.body.List):
				return l.Refuse(use, "would see what was worked out from the listed item")
			}
		}
	}
	// An item that the retry finds it need not write would now reset the error.
	if err := l.outcome.err; err != nil && l.hoists() && !edit.DeclaredIn(err, l.body) &&
		(err.Kind() != types.LocalVar || edit.Last(l.Uses(err)).Pos() > l.stmt.End()) && !l.Leaves(l.outcome.onFailure) {
		return errors.New("the write's error is used after the loop")
	}
	return nil
}

func (l *loop) isLogged(use ast.Node, in []ast.Stmt) bool {
	return slices.ContainsFunc(l.Logs(edit.Nodes(in)...), func(log ast.Node) bool { return edit.Within(use, log) })
}

// hoists reports whether a test moves into the retry, so that the write's statement runs for items that are not written.
func (l *loop) hoists() bool { return slices.ContainsFunc(l.steps[l.cut:], l.isFilter) }

func (l *loop) findStoreBack() error {
	source := l.item.source
	after := l.Effects(l.afterWrite()...).Without(l.write).Without(l.Logs(edit.Nodes(l.outcome.onFailure)...)...)
	changed := l.Effects()
	for _, s := range l.steps[l.cut:] {
		changed = changed.Plus(l.effects(s))
	}
	var use ast.Node
	for _, n := range l.uses(l.afterWrite()...) {
		if stmt, _ := l.Statement(n); edit.Within(n, l.write) || l.isIdentity(n) || after.UsingContent(l.nameOf(n).object) == nil {
			continue
		} else if l.nameOf(n) != source && !(l.nameOf(n).inList && source.inList) && !l.OnlyLogs(stmt) {
			return l.Refuse(n, "would see the listed item, and not the one that was written")
		}
		use = n
	}
	changesList := changed.Writing(effect.Location{Var: l.list.variable, Path: effect.Deep}) != nil || source.inList
	isCopied := l.item.copied != nil || edit.MethodCall(l.send.Call.ArgSyntax(l.send.Call.API.Object), "DeepCopy") != nil
	if use == nil && isCopied && changed.Writing(source.object.Plus(effect.Deep)) == nil {
		return nil // the item stays as it was listed, with or without the fix
	}
	inPlace := slices.ContainsFunc(l.steps, l.copiesInPlace)
	needsList := l.list.usedLater && changesList && !inPlace
	if needsList && (!source.inList || l.hoists()) {
		return errors.New("the list is used after the loop, which changes its items")
	}
	if l.storesBack = use != nil || needsList; l.storesBack && l.list.call.API.Style == kube.Cache && !inPlace {
		return errors.New("the item belongs to a cache, and is used after the write")
	}
	return nil
}
