package controller

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/is"
)

// A Failure is an error on its way up. Its fields are exported so that facts can carry it.
type Failure struct {
	errflow.Passage
	Kind  string         // of the object whose write failed, see [KindOf]; may be empty
	Steps []finding.Step // the calls that have returned it so far
}

// An Exit is a function by which an error may leave the package, or by which other packages run the code that drops it.
type Exit struct {
	Func    *program.Func
	Failure Failure
}

// A Journey is all the ways that an error takes in one package. There is at least one course.
type Journey struct {
	Courses []Course
	Exits   []Exit
}

// Follow follows an error up from a call, given what the function that makes the call does with it. To run
// the code again helps only if read, a call in that function or around it, is repeated too. It may be nil.
func Follow(c *program.Call, failure Failure, read *program.Call) Journey {
	t := traveller{start: c, read: read, pkg: c.In.Package, seen: map[visit]bool{}}
	t.arrive(leg{call: c, Failure: failure})
	return t.finish(failure)
}

// Resume goes on with an error that a function of another package returns to c.
func Resume(c *program.Call, failure Failure) Journey {
	t := traveller{pkg: c.In.Package, seen: map[visit]bool{}}
	t.returnTo(c, leg{Failure: failure})
	return t.finish(failure)
}

// A leg is an error as it stands when the function that makes a call returns.
type leg struct {
	Failure
	call    *program.Call
	callers []finding.Step // the calls above the place where the error ended
	rerun   *finding.Step  // a reconciler on the way asks for another run
	open    bool           // other packages can call a function on the way
}

type visit struct {
	call                  *program.Call
	fate                  errflow.Uses
	rerun, terminal, open bool
}

// A traveller goes breadth first, so that each course is a shortest one.
type traveller struct {
	Journey
	pkg         *program.Package
	start, read *program.Call
	todo        []leg
	seen        map[visit]bool
}

func (t *traveller) arrive(l leg) {
	if v := (visit{l.call, l.Uses, l.rerun != nil, l.Terminal, l.open}); !t.seen[v] {
		t.seen[v] = true
		t.todo = append(t.todo, l)
	}
}

func (t *traveller) finish(first Failure) Journey {
	for ; len(t.todo) > 0; t.todo = t.todo[1:] {
		if l := t.todo[0]; !t.endsHere(l) {
			t.leave(l)
		}
	}
	if len(t.Courses) == 0 { // only recursion leads to the code
		t.endAt(leg{Failure: first}, 0, token.NoPos)
	}
	return t.Journey
}

// endsHere ends a course if the function that makes the call settles it.
func (t *traveller) endsHere(l leg) bool {
	f := l.call.In
	read := t.read
	if l.call != t.start {
		read = nil // the call leads to it
	}
	// A worker's test for a conflict is made for the errors of all its code, and mostly only chooses how to log them.
	isTested := l.Uses.Has(errflow.Tested) && (l.call == t.start || !l.Uses.Has(errflow.Requeued) || EntryOf(f.Top()) != Worker)
	if l.Uses.Has(errflow.Retried) || isTested || errflow.IsRepeatedUntilSuccess(l.call) && (read == nil || isInLoopWith(l.call, read)) {
		t.end(l, Handled, 0)
	} else if release := releaseAround(l.call, l.Passage); release != nil {
		t.end(l, Released, 0, finding.Step{Pos: release.Pos, Note: "the same run removes a finalizer here"})
	} else if l.Uses.Has(errflow.Requeued) {
		t.end(l, Requeued, 0)
	} else if l.Fatal {
		t.end(l, Fatal, 0)
	} else if loop := timerAround(l.call, read); loop != nil && !l.GoesOn() && EntryOf(f) != Worker {
		t.endAt(l, Timer, loop.Pos())
	} else {
		return false
	}
	return true
}

// leave takes the error out of the function that makes the call.
func (t *traveller) leave(l leg) {
	f := l.call.In
	if ret, ok := errflow.MayAskForRequeueAfter(f, l.call); ok && l.rerun == nil {
		l.rerun = &finding.Step{Pos: t.pkg.PosOf(ret.Pos()), Note: "this result asks for another run"}
	}
	entry, uses := EntryOf(f), f.Uses()
	if entry != 0 {
		t.endAt(l, entry, f.Syntax().Pos())
		return
	}
	isExported := len(f.Exports()) > 0
	l.open = l.open || isExported && f.IR.Pkg.Pkg.Name() != "main"
	if isExported && (l.GoesOn() || l.Uses == 0 && l.rerun == nil) {
		t.Exits = append(t.Exits, Exit{f, l.Failure})
	}
	if len(uses) == 0 {
		t.endAt(l, 0, token.NoPos)
	}
	for _, use := range uses {
		t.returnTo(use, l)
	}
}

func (t *traveller) returnTo(c *program.Call, l leg) {
	if runner := c.PassedTo(); runner != nil {
		isRangeBody := c.Body != nil && is.A[*ast.RangeStmt](c.Body.Syntax())
		if entry := entryBy(c); entry != 0 || !isRangeBody && !runner.RunsWhatItIsGiven() {
			t.endAt(l, entry, c.Instr.Pos())
			return
		}
	}
	at := t.pkg.PosOf(c.Instr.Pos())
	switch isClosure := c.Body != nil && c.Body.Parent != nil; {
	case isClosure && c.PassedTo() == nil:
	case l.GoesOn():
		l.Steps = append(slices.Clip(l.Steps), finding.Step{Pos: at, Note: "the error is returned to this call"})
	default:
		l.callers = append(slices.Clip(l.callers), finding.Step{Pos: at, Note: "that code is run from here"})
	}
	l.call, l.Passage = c, errflow.Carry(c, l.Passage)
	t.arrive(l)
}

// endAt ends a course at an entry point, or where the callers are out of sight.
func (t *traveller) endAt(l leg, entry Entry, pos token.Pos) {
	step := finding.Step{Pos: t.pkg.PosOf(pos), Note: entryNotes[entry]}
	switch {
	case entry == Timer:
		t.end(l, Rerun, entry, step)
	case l.GoesOn() && entry == Reconciler && l.Terminal:
		l.Uses, l.rerun = 0, nil
		t.endAt(l, entry, pos)
	case l.GoesOn() && entry == Reconciler:
		t.end(l, Requeued, entry)
	case l.GoesOn() && entry.RunsOnce():
		t.end(l, Final, entry, step)
	case entry == Reconciler && l.rerun != nil:
		t.end(l, Rerun, entry, *l.rerun)
	case l.Uses != 0:
		t.end(l, Unseen, entry)
	case entry == 0:
		t.end(l, Dropped, entry)
	default:
		if watch := watchOf(l, entry); watch != nil {
			t.end(l, Rerun, entry, finding.Step{Pos: t.pkg.PosOf(watch.Pos()), Note: "this watch runs the reconciler again"})
		} else if handler := updateHandlerOf(l, entry); handler != nil {
			t.end(l, Rerun, entry, finding.Step{Pos: t.pkg.PosOf(handler.Syntax().Pos()), Note: "this handler can queue work when an object of that kind changes"})
		} else {
			t.end(l, Dropped, entry, step)
		}
	}
}

// end records a course. The callers above the end of the error are listed only if they lead to a last step.
func (t *traveller) end(l leg, outcome Outcome, entry Entry, last ...finding.Step) {
	steps := append(slices.Clip(shorten(l.Steps)), finding.Step{Pos: l.End, Note: endNote(l, outcome)})
	if len(last) > 0 {
		steps = slices.Concat(steps, shorten(l.callers), last)
	}
	t.Courses = append(t.Courses, Course{outcome, entry, steps, l.open && outcome == Dropped && entry == 0})
}

func endNote(l leg, outcome Outcome) string {
	switch {
	case l.Uses.Has(errflow.Retried):
		return "this runs the code again after the error"
	case l.Uses.Has(errflow.Requeued):
		return "the error leads to a requeue here"
	case l.Uses.Has(errflow.Tested):
		return "the error is tested for a conflict here"
	case l.GoesOn() && outcome == Requeued:
		return "the reconciler returns the error here, and is run again"
	case l.GoesOn() && outcome == Unseen:
		return "the error is returned here, and is not followed further"
	case l.GoesOn():
		return "the error is returned here"
	case l.Uses != 0:
		return "the failure is signalled to other code here"
	case l.Terminal:
		return "the reconciler returns it as a terminal error here, which is not requeued"
	case l.Fatal:
		return "the error is fatal here"
	}
	return "the error goes no further"
}
