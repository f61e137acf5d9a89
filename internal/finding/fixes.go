package finding

import (
	"go/ast"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// FixesRequire is the analyzer whose result a pass needs for [NewFixes].
var FixesRequire = effect.Analyzer

// Fixes makes the fixes of one package, each of which must go with those before it.
type Fixes struct {
	pass     *analysis.Pass
	code     *rewrite.Session
	comments rewrite.CommentFixes
}

// NewFixes returns the means to fix the files of a pass.
func NewFixes(pass *analysis.Pass) *Fixes {
	return &Fixes{pass, rewrite.NewSession(pass), rewrite.CommentFixes{}}
}

// add gives a report the fix of its finding, or the reason why there is none. A panic costs only the fix.
func (f *Fixes) add(r *Report, found Finding) {
	for _, failure := range Protect(r.Pos, "", func() {
		if fix, err := f.make(found); err != nil {
			r.NoFix = err.Error()
		} else {
			r.SuggestedFixes = []analysis.SuggestedFix{fix}
		}
	}) {
		r.NoFix = failure.Cause
	}
}

func (f *Fixes) make(found Finding) (analysis.SuggestedFix, error) {
	if found.CommentFix != nil {
		return f.comments.Add(f.pass, found.CommentFix)
	}
	if _, isComment := found.At.(*ast.Comment); isComment { // it may lie in no declaration, so its fixer is a rewrite.None
		_, reason := found.Fix(nil)
		return analysis.SuggestedFix{}, reason
	}
	return f.code.Fix(found.At.Pos(), found.Fix)
}
