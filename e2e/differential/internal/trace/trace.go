// Package trace records the side effects of one run of a program.
package trace

import (
	"maps"
	"slices"
)

// An Effect is something that the world outside a program can notice.
type Effect struct {
	Action string // what is counted when looking for repeats
	Detail string // the data that went with it
}

// A Trace belongs to one run, which uses one goroutine at a time.
type Trace struct {
	effects []Effect
	gauges  []*gauge
	held    map[string]int
}

// A gauge stands for effects that run no code of the harness, such as n++ and a send on a channel.
type gauge struct {
	name string
	read func() int
	last int
}

// Current is the trace of the run in progress, for zero values such as a mutex, which cannot be given one.
var Current *Trace

// Start makes a new trace the current one.
func Start() *Trace {
	Current = &Trace{held: map[string]int{}}
	return Current
}

// Watch records each step by which a number goes up or down, as of the next [Trace.Poll].
func (t *Trace) Watch(name string, read func() int) {
	t.gauges = append(t.gauges, &gauge{name, read, read()})
}

// Poll records what the watched numbers have done since it last ran.
func (t *Trace) Poll() {
	for _, g := range t.gauges {
		now := g.read()
		for ; g.last < now; g.last++ {
			t.effects = append(t.effects, Effect{Action: g.name + " up"})
		}
		for ; g.last > now; g.last-- {
			t.effects = append(t.effects, Effect{Action: g.name + " down"})
		}
	}
}

// Record appends an effect.
func (t *Trace) Record(action, detail string) {
	t.Poll()
	t.effects = append(t.effects, Effect{action, detail})
}

// Acquire records that the program has taken something that it must give back.
func (t *Trace) Acquire(resource string) {
	t.held[resource]++
	t.Record("acquire "+resource, "")
}

// Release undoes one Acquire, and panics if there was none.
func (t *Trace) Release(resource string) {
	if !t.Holds(resource) {
		panic("release of a free " + resource)
	}
	if t.held[resource]--; t.held[resource] == 0 {
		delete(t.held, resource)
	}
	t.Record("release "+resource, "")
}

// Holds reports whether the resource is acquired.
func (t *Trace) Holds(resource string) bool { return t.held[resource] > 0 }

// Held lists the resources that are acquired.
func (t *Trace) Held() []string { return slices.Sorted(maps.Keys(t.held)) }

// Effects returns all that has happened, in order.
func (t *Trace) Effects() []Effect {
	t.Poll()
	return t.effects
}
