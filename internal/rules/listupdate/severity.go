package listupdate

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
)

// grade goes by where the conflict ends up. One that is handled has no finding.
func grade(w write, course controller.Course) (level finding.Level, consequence string) {
	// Of the callers of a loop that another package drops the conflict of, only one that runs once shows more than that package did.
	isDroppedElsewhere := w.own == nil && w.loop.Failure.Uses == 0 && course.Outcome == controller.Dropped
	const lost, unlessRerun = "the error is not passed on to a retry, so the change is lost", " unless a caller runs this code again"
	switch {
	case course.Outcome == controller.Handled:
		return unreported, ""
	case isDroppedElsewhere && !course.Entry.RunsOnce(), course.Open && isHelper(w.site.In.Top()):
		return finding.Warning, lost + unlessRerun
	case course.Open:
		return finding.Error, lost + unlessRerun
	case course.Outcome == controller.Dropped:
		return finding.Error, lost
	}
	return course.Outcome.Level(), course.Outcome.Consequence()
}

// isHelper reports whether f is one step of other work in its package, and not a task that stands alone.
func isHelper(f *program.Func) bool {
	return slices.ContainsFunc(f.Uses(), func(c *program.Call) bool { return c.In.Top() != f && !f.Package.InTestCode(c.Instr.Pos()) })
}

// isLostAfterRereading grades an item that is read again before its one write. The window
// for a conflict is small, so it counts only where every way drops it and none comes back.
func isLostAfterRereading(courses []controller.Course) bool {
	return !slices.ContainsFunc(courses, func(c controller.Course) bool { return c.Outcome != controller.Dropped || !c.Entry.RunsOnce() })
}

// worstOf returns the worst course of the writes of one loop, and the first write that takes it.
func worstOf(writes []write) (write, controller.Course) {
	var courses []controller.Course
	for _, w := range writes {
		courses = append(courses, w.journey.Courses...)
	}
	worst := controller.Worst(courses)
	return writes[slices.IndexFunc(writes, func(w write) bool {
		return slices.ContainsFunc(w.journey.Courses, func(c controller.Course) bool {
			return c.Outcome == worst.Outcome && slices.Equal(c.Steps, worst.Steps)
		})
	})], worst
}
