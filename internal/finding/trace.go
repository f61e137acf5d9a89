package finding

import (
	"fmt"
	"go/token"
	"path/filepath"
)

// A SourcePos is a position in a form that outlives its package, so that facts can carry it.
type SourcePos struct {
	File         string // the whole path
	Line, Column int
}

// PosOf returns where pos is.
func PosOf(fset *token.FileSet, pos token.Pos) SourcePos {
	position := fset.Position(pos)
	return SourcePos{position.Filename, position.Line, position.Column}
}

// From spells p for a message that is reported at other: "line 12", "store.go:12" or "../store/util.go:12".
func (p SourcePos) From(other SourcePos) string {
	if p.File == other.File {
		return fmt.Sprintf("line %d", p.Line)
	}
	file := p.File
	if relative, err := filepath.Rel(filepath.Dir(other.File), p.File); err == nil {
		file = relative
	}
	return fmt.Sprintf("%s:%d", filepath.ToSlash(file), p.Line)
}

// A Step is one piece of the evidence for a finding.
type Step struct {
	Pos  SourcePos
	Note string // what happens there, such as "the items are listed here"
}
