// Package rewrite is how rules change code. A rule asks for operations, and each proves its own condition from
// what package effect knows, or refuses with a reason for the user. What cannot be shown safe is not done.
//
//	Replace, Insert   no effect is dropped, and what is added only computes
//	Move, Snapshot    nothing that is crossed uses the same memory
//	Overwrite         no other name for the old content is used later
//	Repeat            the code changes only the object and its own variables
//	AddExit, Skip     nothing is left undone, and no lock stays held
//	Delete, Guard     the code that no longer runs does nothing but what is to be mended
//
// A fix is offered only if it then keeps the comments and compiles. See [Session.Fix].
package rewrite

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
)

// A Fixer asks for the operations that mend one finding, and describes them. A second sentence of the description is
// a caveat. Its error says why there is no fix, as a clause that the user can act on.
type Fixer func(*Rewriter) (description string, err error)

// None returns the fixer of a finding that has no fix for the given reason.
func None(reason string) Fixer {
	return func(*Rewriter) (string, error) { return "", errors.New(reason) }
}

// A Session makes the fixes of one package, each of which must go with those before it.
type Session struct {
	pass    *analysis.Pass
	effects *effect.Package
	index   *edit.Index // nil until a fix needs it
}

// NewSession returns a session for a pass that requires [effect.Analyzer].
func NewSession(pass *analysis.Pass) *Session {
	return &Session{pass: pass, effects: pass.ResultOf[effect.Analyzer].(*effect.Package)}
}

// maxDeclaration bounds the bytes of a declaration that gets fixes. Each fix in it reads and type-checks all of it.
const maxDeclaration = 200_000

// Fix runs a fixer on the declaration that holds pos.
func (s *Session) Fix(pos token.Pos, fixer Fixer) (analysis.SuggestedFix, error) {
	if s.index == nil {
		s.index = edit.NewIndex(s.pass)
	}
	file, err := s.index.FileAt(pos)
	if err != nil {
		return analysis.SuggestedFix{}, err
	}
	w := &Rewriter{File: file, editor: file.Edit(pos), effects: s.effects}
	if decl := w.editor.Decl; decl.End()-decl.Pos() > maxDeclaration {
		return analysis.SuggestedFix{}, fmt.Errorf("the function is longer than %d bytes", maxDeclaration)
	}
	description, err := fixer(w)
	if err != nil {
		return analysis.SuggestedFix{}, err
	}
	if err := w.FollowsSource(w.editor.Decl); err != nil {
		return analysis.SuggestedFix{}, err
	}
	edits, err := w.editor.Commit()
	return analysis.SuggestedFix{Message: description, TextEdits: edits}, err
}

// A Rewriter collects the operations of one fix. Through it a rule can read the code, but not edit it.
type Rewriter struct {
	*edit.File
	editor  *edit.Editor
	effects *effect.Package
}

// In turns to the declaration that holds node, before any operation. A driver applies no edits in another file.
func (w *Rewriter) In(node ast.Node) error {
	if !edit.Within(node, w.Syntax) {
		return w.Refuse(node, "would have to change, and is in another file")
	}
	w.editor = w.Edit(node.Pos())
	return nil
}

// Import is [edit.Editor.Import].
func (w *Rewriter) Import(pos token.Pos, importPath string, names ...string) string {
	return w.editor.Import(pos, importPath, names...)
}

// FreshName is [edit.Editor.FreshName].
func (w *Rewriter) FreshName(pos token.Pos, names ...string) string {
	return w.editor.FreshName(pos, names...)
}

// TypeName is [edit.Editor.TypeName].
func (w *Rewriter) TypeName(pos token.Pos, t types.Type) string { return w.editor.TypeName(pos, t) }

// Format is [edit.Editor.Format].
func (w *Rewriter) Format(code string, pos token.Pos) string { return w.editor.Format(code, pos) }

// Var returns the local variable or parameter that expr, or &expr, names, or nil.
func (w *Rewriter) Var(expr ast.Expr) *types.Var { return edit.Variable(w.Info, expr) }

// Refuse returns the reason "`code` at line N does this", or nil for no code.
func (w *Rewriter) Refuse(code ast.Node, does string) error {
	if code == nil {
		return nil
	}
	at := w.Position(code)
	place := fmt.Sprintf("line %d", at.Line)
	if at.Filename != w.Position(w.editor.Decl).Filename {
		place = fmt.Sprintf("%s:%d", at.Filename[strings.LastIndexAny(at.Filename, `/\`)+1:], at.Line)
	}
	return fmt.Errorf("%s at %s %s", describe(code), place, does)
}

func describe(code ast.Node) string {
	const maxLength = 40
	if call, ok := code.(*ast.CallExpr); ok {
		switch fun := call.Fun.(type) {
		case *ast.SelectorExpr:
			return "the call to " + fun.Sel.Name
		case *ast.Ident:
			return "the call to " + fun.Name
		}
	} else if expr, ok := code.(ast.Expr); ok && edit.IsPlace(expr) && len(types.ExprString(expr)) <= maxLength {
		return "the use of " + types.ExprString(expr)
	}
	return "the code"
}

// FollowsSource requires that control runs through a declaration as its nesting shows, which every proof here relies on.
func (w *Rewriter) FollowsSource(decl ast.Decl) error {
	branches := edit.Find[*ast.BranchStmt](decl)
	if i := slices.IndexFunc(branches, func(b *ast.BranchStmt) bool { return b.Tok == token.GOTO }); i >= 0 {
		return w.Refuse(branches[i], "is a goto")
	}
	return nil
}
