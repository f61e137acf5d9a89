package rewrite

import (
	"errors"
	"go/scanner"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/patch"
)

// A CommentFix changes nothing but comments, such as markers. It needs no syntax, so a project rule can make one.
type CommentFix struct {
	Description string // as a [Fixer] returns it
	File        string
	Edits       []patch.Edit
}

// CommentFixes holds the edits of the comment fixes so far, by file.
type CommentFixes map[string][]patch.Edit

// Add returns the fix for a driver. It fails if the fix would change any code, or does not go with those before it.
func (earlier CommentFixes) Add(pass *analysis.Pass, fix *CommentFix) (analysis.SuggestedFix, error) {
	src, err := pass.ReadFile(fix.File)
	if err != nil {
		return analysis.SuggestedFix{}, err
	}
	all := slices.Concat(earlier[fix.File], fix.Edits)
	fixed, err := patch.Apply(src, all)
	if err != nil {
		return analysis.SuggestedFix{}, edit.ErrAfterOthers
	}
	if !slices.Equal(tokens(src), tokens(fixed)) {
		return analysis.SuggestedFix{}, errors.New("the comment has no place of its own")
	}
	earlier[fix.File] = all
	suggested := analysis.SuggestedFix{Message: fix.Description}
	for _, syntax := range pass.Files {
		if file := pass.Fset.File(syntax.FileStart); file.Name() == fix.File {
			for _, e := range fix.Edits {
				suggested.TextEdits = append(suggested.TextEdits, analysis.TextEdit{Pos: file.Pos(e.Start), End: file.Pos(e.End), NewText: []byte(e.New)})
			}
		}
	}
	return suggested, nil
}

func tokens(src []byte) (code []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(src)), src, nil, 0)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		code = append(code, kind.String()+text)
	}
	return code
}
