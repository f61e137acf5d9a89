package listupdate

import (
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
