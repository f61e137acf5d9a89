package lsp

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/patch"
)

// CodeAction offers the fix and an ignore comment for each finding on the lines of a range.
func (s *server) CodeAction(_ context.Context, params *protocol.CodeActionParams) ([]protocol.CommandOrCodeAction, error) {
	actions := []protocol.CommandOrCodeAction{}
	if only := params.Context.Only; len(only) > 0 && !slices.Contains(only, protocol.CodeActionKindQuickFix) {
		return actions, nil
	}
	for _, f := range s.findings[filepath.Clean(params.TextDocument.URI.FsPath())] {
		if at := s.rangeOf(f); at.End.Line < params.Range.Start.Line || params.Range.End.Line < at.Start.Line || !s.isFresh(f.File) {
			continue
		}
		offer := func(title string, file *check.File, changed []byte, preferred bool) {
			actions = append(actions, &protocol.CodeAction{
				Title: title, Kind: new(protocol.CodeActionKindQuickFix), IsPreferred: &preferred, Diagnostics: []protocol.Diagnostic{s.diagnostic(f)},
				Edit: &protocol.WorkspaceEdit{Changes: map[uri.URI][]protocol.TextEdit{s.uriOf(file.Name): s.edits(file, changed)}},
			})
		}
		if fix := f.Fix; fix != nil && s.isFresh(fix.File) && s.upToDate {
			if fixed, err := patch.Source(fix.File.Content, fix.Edits, fix.File.ImportNames); err == nil { // -fix reports such a bug
				offer(fix.Message, fix.File, fixed, true)
			}
		}
		if ignored, err := withIgnoreComment(f); err == nil && f.Rule != finding.SelfName {
			offer("Ignore this finding of "+f.Rule, f.File, ignored, false)
		}
	}
	return actions, nil
}

// isFresh reports whether a file is still as it was when it was checked.
func (s *server) isFresh(file *check.File) bool {
	return file != nil && bytes.Equal(file.Content, s.textOf(file.Name))
}

func withIgnoreComment(f check.Finding) ([]byte, error) {
	before, _, _ := f.File.SplitLine(f.Start.Line, f.Start.Column)
	indent := before[:len(before)-len(strings.TrimLeft(before, " \t"))]
	start := f.Start.Offset - len(before)
	return patch.Apply(f.File.Content, []patch.Edit{{Start: start, End: start, New: indent + "//lint:ignore " + f.Rule + " TODO: say why\n"}})
}

// edits replaces whole lines, so that none splits a character or a line ending.
func (s *server) edits(file *check.File, changed []byte) (edits []protocol.TextEdit) {
	for _, e := range udiff.Lines(string(file.Content), string(changed)) {
		at := protocol.Range{Start: s.encoding.positionAt(file, e.Start), End: s.encoding.positionAt(file, e.End)}
		edits = append(edits, protocol.TextEdit{Range: at, NewText: e.New})
	}
	return edits
}
