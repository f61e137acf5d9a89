package brokenretry

import (
	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
)

// grade makes a silent fault an error, since no caller can make up for it. In a test, any fault is a plain warning: it makes the test flaky.
func (r retry) grade(f fault) finding.Finding {
	level := finding.Error
	if r.body.Package.InTestCode(r.write.Instr.Pos()) {
		level = finding.Warning
	} else if !f.silent {
		course := controller.Worst(controller.Follow(r.call, controller.Failure{Passage: errflow.PassageOf(r.call), Kind: controller.KindOf(r.write)}, nil).Courses)
		level, f.what, f.steps = course.Outcome.Level(), f.what+", and "+course.Outcome.Consequence(), append(f.steps, course.Steps...)
	}
	return finding.Finding{
		At: program.SiteSyntax(r.write.Instr), Level: level, Message: f.what + "; " + f.advice, Trace: controller.Merge(f.steps), Fix: f.fix, Defect: f.defect,
	}
}
