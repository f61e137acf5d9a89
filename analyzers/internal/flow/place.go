package flow

import (
	"fmt"
	"go/token"
	"path/filepath"
)

// A Place is a line of source, in a form that outlives its package.
type Place struct {
	File string // without its folder
	Line int
}

// PlaceOf returns the line that pos is on.
func (p *Package) PlaceOf(pos token.Pos) Place {
	position := p.Fset.Position(pos)
	return Place{filepath.Base(position.Filename), position.Line}
}

// From spells the place for a message reported at other: "line 12" or "store.go:12".
func (p Place) From(other Place) string {
	if p.File == other.File {
		return fmt.Sprintf("line %d", p.Line)
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}
