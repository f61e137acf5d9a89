package harness

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/env"
	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/trace"
)

// A world is an [env.Env] whose every use goes into a trace.
type world struct {
	ctx   context.Context
	env   *env.Env
	trace *trace.Trace
}

func newWorld(skip bool) *world {
	const plenty = 64
	t := trace.Start()
	answer := "y\n"
	if skip {
		answer = "n\n"
	}
	e := &env.Env{
		Skip:    skip,
		Slots:   make(chan struct{}, 1),
		Done:    make(chan string, plenty),
		Tokens:  make(chan struct{}, plenty),
		In:      &input{trace: t, line: answer},
		Out:     output{t},
		Events:  events{trace: t},
		Tickets: tickets{t},
		Log:     logr.Discard(),
	}
	for range plenty {
		e.Tokens <- struct{}{}
	}
	t.Watch("e.Count", func() int { return e.Count })
	t.Watch("env.Total", func() int { return env.Total })
	t.Watch("e.Slots", func() int { return len(e.Slots) })
	t.Watch("e.Done", func() int { return len(e.Done) })
	t.Watch("e.Tokens", func() int { return len(e.Tokens) })
	return &world{tracedContext{context.Background(), t, make(chan struct{})}, e, t}
}

func (w *world) held() []string {
	if len(w.env.Slots) > 0 {
		return append(w.trace.Held(), "semaphore")
	}
	return w.trace.Held()
}

// A tracedContext sees its children come and go: package context registers a child with AfterFunc, and stops that on cancel.
type tracedContext struct {
	context.Context
	trace *trace.Trace
	never chan struct{}
}

func (c tracedContext) Done() <-chan struct{} { return c.never }

func (c tracedContext) AfterFunc(func()) (stop func() bool) {
	c.trace.Acquire("context")
	return func() bool {
		c.trace.Release("context")
		return true
	}
}

// input gives the same line for ever.
type input struct {
	trace      *trace.Trace
	line, rest string
}

func (in *input) Read(p []byte) (int, error) {
	if in.rest == "" {
		in.trace.Record("input", "")
		in.rest = in.line
	}
	n := copy(p, in.rest)
	in.rest = in.rest[n:]
	return n, nil
}

// output tells the statements that write apart by their first word.
type output struct{ trace *trace.Trace }

func (out output) Write(p []byte) (int, error) {
	word, rest, _ := strings.Cut(strings.TrimSpace(string(p)), " ")
	out.trace.Record("output "+word, rest)
	return len(p), nil
}

type events struct {
	record.EventRecorder // the methods that no program calls
	trace                *trace.Trace
}

func (e events) Event(obj runtime.Object, _, reason, message string) {
	e.trace.Record("event "+reason, fmt.Sprintf("on %s: %s", obj.(client.Object).GetName(), message))
}

func (e events) Eventf(obj runtime.Object, eventType, reason, format string, args ...any) {
	e.Event(obj, eventType, reason, fmt.Sprintf(format, args...))
}

type tickets struct{ trace *trace.Trace }

// GetTicket always gives the same, so that what a program stores does not depend on the number of its attempts.
func (t tickets) GetTicket() string {
	t.trace.Record("ticket", "")
	return "ticket"
}
