package refetch

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A frame is the code around the retry: the write's own statement with its error handling, and the code that follows.
type frame struct {
	*closure
	prelude []string // declarations that go before the retry
	patches []patch
	// skips and wrote are the tests for a skipped item and for a written one. The first is empty if nothing depends on it.
	skips, wrote string
}

// render replaces the steps from the cut on by the retry.
func (r *rewrite) render() bool {
	f := &frame{closure: newClosure(r)}
	if !f.declareFlags() {
		return false
	}
	retry, ok := f.source()
	if !ok || !f.assignResults(retry) || !f.addSkip(retry) || !r.keepsLoopVariables() {
		return false
	}
	first := r.steps[r.cut]
	from := r.StartWithComments(first.stmt)
	if first == r.writeStep() {
		from = first.stmt.Pos()
	}
	renamed, visible := f.renameMovedViews()
	f.patches = append(f.patches, renamed...)
	success, to, ok := f.successCode()
	for _, p := range renamed {
		if p.from >= to {
			r.ReplaceRange(p.from, p.to, p.text)
		}
	}
	own := r.patched(r.outcome.stmt.Pos(), r.EndWithComment(last(r.outcome.handling)), f.patches)
	text := strings.Join(append(f.prelude, own), "\n") + success
	r.ReplaceStatements(from, to, text)
	for _, s := range r.steps[:r.cut] {
		if s.role == moved {
			r.Delete(r.StartWithComments(s.stmt), r.EndWithComment(s.stmt))
			ok = ok && r.keepsComments(r.StartWithComments(s.stmt), r.EndWithComment(s.stmt), text)
		}
	}
	return ok && visible && r.keepsComments(from, to, text)
}

// renameMovedViews returns the patches that name the listed item where code after the write names a view that is gone.
func (f *frame) renameMovedViews() (patches []patch, visible bool) {
	visible = true
	for _, v := range f.item.views {
		if v.def == nil || v.def.role != moved {
			continue
		}
		for _, use := range f.laterReads(v.variable) {
			patches = append(patches, f.renaming(use, v, f.listed))
			visible = visible && f.listedIsVisible(use.Pos())
		}
	}
	return patches, visible
}

// listedIsVisible reports whether nothing hides the name of the listed item at pos.
func (r *rewrite) listedIsVisible(pos token.Pos) bool {
	if v := r.listed.variable; v != nil {
		return r.Lookup(v.Name(), pos) == v
	}
	return r.MeansTheSameAt(r.findElement(r.body), pos)
}

// successCode returns the code after the error handling, if it has to move, and the end of the source to replace.
func (f *frame) successCode() (text string, end token.Pos, ok bool) {
	o := &f.outcome
	handled := f.EndWithComment(last(o.handling))
	patches := slices.DeleteFunc(slices.Clone(f.patches), func(p patch) bool { return p.from <= handled })
	switch {
	case f.steps[f.cut].level < f.writeStep().level:
		text, end = f.patched(handled, f.innermost().close, patches), f.levels[f.steps[f.cut].level].holder().End()
	case f.resumes && len(o.success) > 0:
		end = f.EndWithComment(last(o.success))
		text = f.patched(handled, end, patches)
	default:
		return "", handled, true
	}
	if f.resumes && len(o.success) > 0 {
		return "\nif " + f.wrote + " {\n" + strings.TrimSpace(text) + "\n}", end, !f.breaksOutOfSwitch()
	}
	return strings.TrimRight(text, " \t\n"), end, !f.breaksOutOfSwitch() && f.canUnnest(o.success)
}

func (r *rewrite) keepsComments(from, to token.Pos, text string) bool {
	return all(r.File.Comments, func(group *ast.CommentGroup) bool {
		return all(group.List, func(c *ast.Comment) bool { return c.Pos() < from || to <= c.Pos() || strings.Contains(text, c.Text) })
	})
}

// keepsLoopVariables reports whether the index and the value of a range both still have a use.
func (r *rewrite) keepsLoopVariables() bool {
	index, value := r.loopVariables()
	return index == nil || value == nil || all([]*types.Var{index, value}, func(v *types.Var) bool {
		return v == r.listed.variable || v == index && r.listed.variable == nil ||
			slices.ContainsFunc(r.reads(v, r.body), func(id *ast.Ident) bool { return !r.isInside(id) && !r.feedsOtherWrite(id) })
	})
}

// breaksOutOfSwitch reports whether code that the fix takes out of a switch has a break that refers to it.
func (r *rewrite) breaksOutOfSwitch() bool {
	return slices.ContainsFunc(r.afterWrite(), func(node ast.Node) bool {
		return contains(node, func(b *ast.BranchStmt) bool {
			target := r.target(b)
			return target != nil && within(r.write, target) && within(target, r.levels[r.steps[r.cut].level].holder())
		})
	})
}

// canUnnest reports whether statements from a block inside the cut can stand beside the retry.
func (r *rewrite) canUnnest(list []ast.Stmt) bool {
	scope := r.Scope(r.innermost().open)
	return all(scope.Names(), func(name string) bool {
		obj := scope.Lookup(name)
		return len(list) == 0 || obj.Pos() < list[0].Pos() || r.isFree(name, nil)
	})
}

// isFree reports whether a declaration beside the retry would neither clash with another nor hide one that is in use.
func (r *rewrite) isFree(name string, own *types.Var) bool {
	level := r.levels[r.steps[r.cut].level]
	scope := r.Scope(level.open)
	if other, ok := scope.Lookup(name).(*types.Var); ok && other != own && !r.isDeclaredInside(other) {
		return false
	}
	return !slices.ContainsFunc(level.tail(), func(stmt ast.Stmt) bool {
		return contains(stmt, func(id *ast.Ident) bool {
			obj := r.Info.Uses[id]
			return id.Name == name && obj != nil && obj != own && obj.Parent() != nil && obj.Pos() < level.holder().End()
		})
	})
}

// declareFlags decides how the loop learns that the retry wrote nothing.
func (f *frame) declareFlags() bool {
	o := &f.outcome
	hasElse := o.opaque || o.check != nil && o.check.Else != nil
	followed := hasElse || f.isFollowed()
	if f.resumes {
		f.skipped = f.FreshName(f.start(), "skipped", "leftAlone")
		f.prelude, f.skips = append(f.prelude, f.skipped+" := false"), f.skipped
		if hasElse || len(o.success) > 0 && !o.stops {
			return false
		}
		followed = len(o.success) > 0
	}
	skips, wrote := "", ""
	if f.declaresResult() {
		// It stays nil unless the write succeeds.
		if !f.isFree(o.result.Name(), o.result) || !all(asNodes(f.laterReads(o.result)), f.followsSuccess) {
			return false
		}
		f.prelude = append(f.prelude, "var "+o.result.Name()+" "+f.TypeName(f.start(), o.result.Type()))
		skips, wrote = o.result.Name()+" == nil", o.result.Name()+" != nil"
	} else if followed {
		f.updated = f.FreshName(f.start(), "updated", "written")
		f.prelude = append(f.prelude, f.updated+" := false")
		skips, wrote = "!"+f.updated, f.updated
	}
	if f.wrote = wrote; !f.resumes && followed {
		f.skips = skips
	}
	return true
}

// isFollowed reports whether the round does anything after the write's error handling.
func (f *frame) isFollowed() bool {
	rest := slices.Clone(f.outcome.success)
	for _, l := range slices.Backward(f.levels[:len(f.levels)-1]) {
		rest = append(rest, l.tail()...)
	}
	return len(rest) > 0 && !f.continues(rest[0])
}

func (f *frame) declaresResult() bool {
	result := f.outcome.result
	return result != nil && declaredIn(result, f.outcome.stmt)
}

// assignResults puts the retry in the place of the write.
func (f *frame) assignResults(retry string) bool {
	o := &f.outcome
	f.patches = append(f.patches, replacing(f.write, retry))
	if o.assign == nil {
		return true
	}
	target, op := f.Text(last(o.assign.Lhs)), token.ASSIGN
	if err := o.err; err != nil && (declaredIn(err, o.assign) || f.isDeclaredInside(err)) {
		op = token.DEFINE
		if o.assign != o.stmt && f.mentions(err, f.afterWrite()[1:]...) {
			return false // it would now end with the if statement
		}
		if o.assign == o.stmt && !f.isFree(err.Name(), err) {
			// Another error of that name is in the way, and can be used in its place unless it is still needed.
			other, _ := f.Lookup(err.Name(), f.start()).(*types.Var)
			if other == nil || !kube.IsError(other.Type()) || !declaredIn(other, f.body) || len(f.laterReads(other)) > 0 {
				return false
			}
			op = token.ASSIGN
		}
	} else if err != nil && f.steps[f.cut].level < f.writeStep().level && o.check == nil && !o.stops {
		return false // it would now be set to nil for an item that is not written
	}
	f.patches = append(f.patches, patch{o.assign.Pos(), o.assign.Rhs[0].Pos(), target + " " + op.String() + " "})
	return true
}

// addSkip keeps the code after the write from running for an item that was skipped.
func (f *frame) addSkip(retry string) bool {
	o := &f.outcome
	skip := " {\ncontinue\n}"
	after := func(pos token.Pos, text string) { f.patches = append(f.patches, patch{pos, pos, text}) }
	switch check, isIf := o.stmt.(*ast.IfStmt); {
	case f.skips == "":
	case !f.isFollowed() && o.check != nil && isBlock(o.check.Else):
		after(o.check.Else.Pos(), "if "+f.wrote+" ")
	case !f.isFollowed() && o.opaque && check.Else == nil && f.testsSuccess(check.Cond):
		after(check.Cond.End(), " && "+f.wrote)
	case o.stops:
		after(f.EndWithComment(last(o.handling)), "\nif "+f.skips+skip)
	case o.check != nil && (o.err == nil || len(o.handling) <= 2 && (!isIf || check == o.check)):
		after(o.check.Body.End(), " else if "+f.skips+skip)
	case o.err != nil && !isIf:
		after(f.EndWithComment(o.stmt), "\nif "+o.err.Name()+" == nil && "+f.skips+skip)
	case o.err != nil:
		after(check.Cond.Pos(), o.err.Name()+" == nil && "+f.skips+skip+" else if ")
	case f.dropsError():
		f.patches = []patch{replacing(o.stmt, "if err := "+retry+"; err == nil && "+f.skips+skip)}
	default:
		return false
	}
	return true
}

func isBlock(stmt ast.Stmt) bool {
	_, ok := stmt.(*ast.BlockStmt)
	return ok
}

func (f *frame) dropsError() bool {
	if stmt, ok := f.outcome.stmt.(*ast.ExprStmt); ok {
		return stmt.X == f.write
	}
	assign := f.outcome.assign
	return assign == f.outcome.stmt && isBlank(last(assign.Lhs)) && assign.Rhs[0] == f.write
}
