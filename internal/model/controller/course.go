package controller

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// An Outcome is what comes of an error in the end.
type Outcome uint8

// The outcomes, from the mildest.
const (
	Handled  Outcome = iota + 1 // code tests it for a conflict, or a retry or a poll goes on after it
	Rerun                       // it is dropped, but a timer or a watch runs the code again
	Requeued                    // a reconciler or a work queue tries again
	Unseen                      // it is returned or signalled to code that is out of sight
	Dropped                     // it is ignored or logged
	Fatal                       // it ends in a panic or an exit
	Final                       // it is returned by code that runs once
	Released                    // the same run removes the finalizer that would bring the object back
)

// A Course is one way that an error takes.
type Course struct {
	Outcome Outcome
	Entry   Entry          // where the code is run from, if that bears on the outcome
	Steps   []finding.Step // from the call that fails, which is left out, to the end
	// Open is set if the error is dropped, no entry point is in sight, and other packages can run the code: only they show how often.
	Open bool
}

// harm orders courses by their outcome, and puts an open one before the others of its outcome.
func (c Course) harm() int {
	if c.Open {
		return 2*int(c.Outcome) - 1
	}
	return 2 * int(c.Outcome)
}

// Worst returns the course that says most about the harm. Code that a
// timer also runs gets its work done, although one caller drops the error.
func Worst(courses []Course) Course {
	worst := slices.MaxFunc(courses, func(a, b Course) int { return a.harm() - b.harm() })
	if i := slices.IndexFunc(courses, func(c Course) bool { return c.Entry == Timer }); i >= 0 && worst.Outcome == Dropped {
		return courses[i]
	}
	return worst
}
