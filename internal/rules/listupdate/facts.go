package listupdate

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
)

// An openLoop is a loop whose conflict a function returns to other packages. Facts flow from callee to
// caller only, so a caller that makes it worse than it has been reported must say so itself.
type openLoop struct {
	List, Update finding.SourcePos
	Steps        []finding.Step // up to the write
	Failure      controller.Failure
	Reported     finding.Level
}

// unreported is milder than every level.
const unreported = finding.Strict + 1

type openLoops struct{ Loops []openLoop }

func (*openLoops) AFact()         {}
func (*openLoops) String() string { return "open loops" }

// importedWrites returns the loops of other packages that f runs. What a test does with their errors says nothing about the program.
func importedWrites(pass *finding.Pass, f *program.Func) []write {
	var writes []write
	for _, c := range f.Runs() {
		callee := c.Callee
		if c.Target != nil {
			callee = c.Target
		}
		var fact openLoops
		if callee == nil || callee.Pkg() == nil || callee.Pkg() == pass.Pkg || !pass.ImportObjectFact(callee, &fact) || f.Package.InTestCode(c.Instr.Pos()) {
			continue
		}
		for _, loop := range fact.Loops {
			writes = append(writes, write{site: c, loop: loop, journey: controller.Resume(c, loop.Failure)})
		}
	}
	return writes
}

// export tells other packages of the writes of a loop whose conflict can reach them.
func export(pass *finding.Pass, writes []write, reported finding.Level) {
	for _, w := range writes {
		for _, exit := range w.journey.Exits {
			loop := w.loop
			loop.Failure, loop.Reported = exit.Failure, reported
			for _, name := range exit.Func.Exports() {
				var known openLoops
				pass.ImportObjectFact(name, &known)
				if !slices.ContainsFunc(known.Loops, func(other openLoop) bool { return other.Update == loop.Update && other.List == loop.List }) {
					pass.ExportObjectFact(name, &openLoops{append(known.Loops, loop)})
				}
			}
		}
	}
}
