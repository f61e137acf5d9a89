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
	} else if r.loop != nil && r.loop.Endless {
		f.what += ", and the loop never ends"
	} else if !f.silent {
		course := r.course()
		level, f.what, f.steps = course.Outcome.Level(), f.what+", and "+course.Outcome.Consequence(), append(f.steps, course.Steps...)
	}
	return finding.Finding{
		At: program.SiteSyntax(r.write.Instr), Level: level, Message: f.what + "; " + f.advice, Trace: controller.Merge(f.steps), Fix: f.fix, Defect: f.defect,
	}
}

// course returns what comes of a retry that has used up its attempts.
func (r retry) course() controller.Course {
	failure := controller.Failure{Kind: controller.KindOf(r.write)}
	if r.loop == nil {
		failure.Passage = errflow.PassageOf(r.call)
		return controller.Worst(controller.Follow(r.call, failure, nil).Courses)
	}
	// A loop may give up with any error, so only what the callers do with one is known.
	courses := []controller.Course{{Outcome: controller.Unseen}}
	if controller.EntryOf(r.body) == controller.Reconciler {
		courses[0].Outcome = controller.Requeued
	} else if uses := r.body.Uses(); uses != nil && program.ErrorIndex(r.body.IR.Signature) >= 0 {
		courses, failure.Uses = nil, errflow.Returned
		for _, use := range uses {
			courses = append(courses, controller.Resume(use, failure).Courses...)
		}
	}
	return controller.Worst(courses)
}
