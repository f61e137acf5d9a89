package brokenretry

import (
	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
)

// grades goes by what comes of the retry's own error.
var grades = map[controller.Outcome]struct {
	level       finding.Level
	consequence string
}{
	controller.Dropped:  {finding.Error, "that error is dropped"},
	controller.Fatal:    {finding.Error, "that error is fatal"},
	controller.Final:    {finding.Error, "this code does not run again"},
	controller.Released: {finding.Error, "the same run removes a finalizer, so no later run makes up for it"},
	controller.Requeued: {finding.Warning, "the work waits for a requeue"},
	controller.Rerun:    {finding.Warning, "the work waits for the next run"},
	controller.Handled:  {finding.Warning, "the conflict is left to the code around the retry"},
	controller.Unseen:   {finding.Warning, "the work stays undone unless a caller runs it again"},
}

// grade makes a silent fault an error, since no caller can make up for it. In a test, any fault is a plain warning: it makes the test flaky.
func (r retry) grade(f fault, write *program.Call) (level finding.Level, message string, trace []finding.Step) {
	switch {
	case r.body.Package.InTestCode(write.Instr.Pos()):
		level = finding.Warning
	case f.silent:
		level = finding.Error
	default:
		failure := controller.Failure{Passage: errflow.PassageOf(r.call), Kind: controller.KindOf(write)}
		course := controller.Worst(controller.Follow(r.call, failure, nil).Courses)
		g := grades[course.Outcome]
		level, f.what, f.steps = g.level, f.what+", and "+g.consequence, append(f.steps, course.Steps...)
	}
	return level, f.what + "; " + f.advice, controller.Merge(f.steps)
}
