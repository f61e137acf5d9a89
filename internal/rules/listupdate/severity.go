package listupdate

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
)

type grade struct {
	level       finding.Level
	consequence string
}

// grades goes by where the conflict ends up. One that is handled has no entry, and no finding.
var grades = map[controller.Outcome]grade{
	controller.Dropped:  {finding.Error, "the error is not passed on to a retry, so the change is lost"},
	controller.Fatal:    {finding.Error, "the error is fatal"},
	controller.Final:    {finding.Error, "this code does not run again"},
	controller.Released: {finding.Error, "the same run removes a finalizer, so no later run makes up for it"},
	controller.Requeued: {finding.Warning, "the work then waits for the next run, after a requeue"},
	controller.Rerun:    {finding.Warning, "the work then waits for the next run"},
	controller.Unseen:   {finding.Warning, "the work stays undone unless a caller runs it again"},
}

// gradeOf grades the worst course of a write. There is no grade for a conflict that is handled.
func gradeOf(w write, course controller.Course) (grade, bool) {
	// Of the callers of a loop that another package drops the conflict of, only one that runs once shows more than that package did.
	isDroppedElsewhere := w.own == nil && w.loop.Failure.Uses == 0 && course.Outcome == controller.Dropped
	const unlessRerun = "the error is not passed on to a retry, so the change is lost unless a caller runs this code again"
	switch {
	case isDroppedElsewhere && !course.Entry.RunsOnce(), course.Open && isHelper(w.site.In.Top()):
		return grade{finding.Warning, unlessRerun}, true
	case course.Open:
		return grade{finding.Error, unlessRerun}, true
	}
	g, ok := grades[course.Outcome]
	return g, ok
}

// isHelper reports whether f is one step of other work in its package, and not a task that stands alone.
func isHelper(f *program.Func) bool {
	return slices.ContainsFunc(f.Uses(), func(c *program.Call) bool { return c.In.Top() != f && !f.Package.InTestCode(c.Instr.Pos()) })
}

// isLostAfterRereading grades an item that is read again before its one write. The window
// for a conflict is small, so it counts only where every way drops it and none comes back.
func isLostAfterRereading(courses []controller.Course) bool {
	for _, course := range courses {
		if course.Outcome != controller.Dropped || !course.Entry.RunsOnce() {
			return false
		}
	}
	return true
}
