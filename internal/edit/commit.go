package edit

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// accepted is what the earlier fixes of a file do. A driver may apply any of them, or all.
type accepted struct {
	edits       map[ast.Decl][]analysis.TextEdit
	fixes       map[ast.Decl]int
	names       map[ast.Decl][]localName
	imports     map[string]string // the path of each added import, by name
	importEdits []analysis.TextEdit
	qualifiers  map[string]bool
	orphans     []*ast.ImportSpec
}

// maxFixes bounds the fixes of one declaration in one run, since each is type-checked with all before it.
const maxFixes = 50

// ErrAfterOthers is why a fix is withheld that does not go with an earlier one.
// Given two fixes that overlap, go vet and golangci-lint apply neither and say nothing.
var ErrAfterOthers = errors.New("it can be fixed only after an earlier finding nearby; run again once that is fixed")

// Commit returns the edits of the fix. It fails unless they keep the comments and compile, alone and with the earlier fixes.
func (e *Editor) Commit() ([]analysis.TextEdit, error) {
	if err := cmp.Or(e.failure, e.checkComments()); err != nil {
		return nil, err
	}
	if err := e.typeCheck(e.edits); err != nil {
		return nil, fmt.Errorf("the fixed code would not compile: %w", err)
	}
	qualifiers := e.qualifiers()
	orphans := e.orphans(e.edits, qualifiers)
	importEdits := e.importEdits(qualifiers, orphans)
	earlier := e.accepted.edits[e.Decl]
	if collide(e.edits, earlier) || collide(importEdits, e.accepted.importEdits) || e.accepted.fixes[e.Decl] >= maxFixes ||
		e.fightsOverImport(qualifiers, orphans) || earlier != nil && e.typeCheck(slices.Concat(earlier, e.edits)) != nil {
		return nil, ErrAfterOthers
	}
	e.accept(importEdits, qualifiers, orphans)
	edits := slices.Concat(importEdits, e.edits)
	slices.SortStableFunc(edits, func(a, b analysis.TextEdit) int { return cmp.Compare(a.Pos, b.Pos) })
	return edits, nil
}

func (e *Editor) accept(importEdits []analysis.TextEdit, qualifiers map[string]bool, orphans []*ast.ImportSpec) {
	a := &e.accepted
	if a.edits == nil {
		a.edits, a.fixes, a.names = map[ast.Decl][]analysis.TextEdit{}, map[ast.Decl]int{}, map[ast.Decl][]localName{}
		a.imports, a.qualifiers = map[string]string{}, map[string]bool{}
	}
	a.edits[e.Decl], a.names[e.Decl] = append(a.edits[e.Decl], e.edits...), append(a.names[e.Decl], e.names...)
	a.fixes[e.Decl]++
	a.orphans = append(a.orphans, orphans...)
	maps.Copy(a.qualifiers, qualifiers)
	for path, name := range e.imports {
		a.imports[name] = path
	}
	for _, edit := range importEdits {
		if !slices.ContainsFunc(a.importEdits, func(known analysis.TextEdit) bool { return areEqual(edit, known) }) {
			a.importEdits = append(a.importEdits, edit)
		}
	}
}

// collide reports whether two fixes change the same text. Drivers merge identical
// edits, and apply insertions at one place one after the other.
func collide(fix, other []analysis.TextEdit) bool {
	return slices.ContainsFunc(fix, func(a analysis.TextEdit) bool {
		return slices.ContainsFunc(other, func(b analysis.TextEdit) bool { return a.Pos < b.End && b.Pos < a.End && !areEqual(a, b) })
	})
}

func areEqual(a, b analysis.TextEdit) bool {
	return a.Pos == b.Pos && a.End == b.End && string(a.NewText) == string(b.NewText)
}

// fightsOverImport reports whether one fix removes an import that another needs, or only both together leave one unused.
func (e *Editor) fightsOverImport(qualifiers map[string]bool, orphans []*ast.ImportSpec) bool {
	return slices.ContainsFunc(e.Syntax.Imports, func(spec *ast.ImportSpec) bool {
		imported := e.Info.PkgNameOf(spec)
		switch {
		case imported == nil:
			return false
		case qualifiers[imported.Name()]:
			return slices.Contains(e.accepted.orphans, spec)
		case e.accepted.qualifiers[imported.Name()]:
			return slices.Contains(orphans, spec)
		}
		return len(e.Uses(imported)) > 0 && !slices.Contains(orphans, spec) && !slices.Contains(e.accepted.orphans, spec) &&
			!slices.ContainsFunc(e.Uses(imported), func(id *ast.Ident) bool {
				return !covers(e.edits, id.Pos()) && !covers(e.accepted.edits[e.DeclAt(id.Pos())], id.Pos())
			})
	})
}

func (e *Editor) checkComments() error {
	var written strings.Builder
	for _, edit := range e.edits {
		written.Write(edit.NewText)
	}
	text := strings.Join(strings.Fields(written.String()), " ") // gofmt may have moved the lines of a comment
	for _, edit := range e.edits {
		for _, comment := range e.Comments(edit.Pos, edit.End) {
			isDropped := slices.ContainsFunc(e.dropped, func(code ast.Node) bool { return Within(comment, code) })
			if !isDropped && !strings.Contains(text, strings.Join(strings.Fields(comment.Text), " ")) {
				return fmt.Errorf("the fix has no place for the comment at line %d", e.line(comment.Pos()))
			}
		}
	}
	return nil
}
