package controller

import "github.com/ctrlvet/ctrlvet/internal/finding"

// Level returns how much an error with the outcome matters: it is an error if nothing makes up for it.
func (o Outcome) Level() finding.Level {
	if o >= Dropped {
		return finding.Error
	}
	return finding.Warning
}

// Consequence returns a clause that says what comes of the work that failed.
func (o Outcome) Consequence() string {
	return map[Outcome]string{
		Handled:  "the conflict is left to the code around it",
		Rerun:    "the work waits for the next run",
		Requeued: "the work waits for the next run, after a requeue",
		Unseen:   "the work stays undone unless a caller runs it again",
		Dropped:  "the error is dropped",
		Fatal:    "the error is fatal",
		Final:    "this code does not run again",
		Released: "the same run removes a finalizer, so no later run makes up for it",
	}[o]
}
