package engine

import (
	"fmt"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// Report adds a finding about f at an instruction, and makes it strict if f is test code. The rest gives its message: see [Describe].
func Report(pass *finding.Pass, f *program.Func, at ir.Instruction, found finding.Finding, message string, operands ...any) {
	found.At, found.Level = program.SiteSyntax(at), max(found.Level, f.Package.Level(f.Syntax().Pos()))
	found.Message = Describe(f, at, message, operands...)
	pass.Add(found)
}

// Describe formats words for a finding at an instruction. An operand that is a position, an event, a call
// or another node is spelt as its place: "line 12", or "store.go:12" in another file.
func Describe(f *program.Func, at ir.Instruction, words string, operands ...any) string {
	spelt := make([]any, len(operands))
	for i, operand := range operands {
		switch place := operand.(type) {
		case *object.Event:
			operand = f.Package.PosOf(place.Here().Pos())
		case *program.Call:
			operand = f.Package.PosOf(place.Instr.Pos())
		case ir.Node:
			operand = f.Package.PosOf(place.Pos())
		}
		if pos, ok := operand.(finding.SourcePos); ok {
			operand = f.Where(pos, at)
		}
		spelt[i] = operand
	}
	return fmt.Sprintf(words, spelt...)
}
