// Package tracedsync replaces package sync when a program is run; ctrlvet sees the real one.
// A real mutex records nothing, blocks in a way that synctest cannot see, and ends the process if it is unlocked twice.
//
// The state is in the trace, so that each run starts afresh. A program can therefore have one value of each type.
package tracedsync

import "github.com/ctrlvet/ctrlvet/e2e/differential/internal/trace"

const (
	mutex     = "mutex"
	readLock  = "read lock"
	waitGroup = "wait group"
)

// Mutex stands for [sync.Mutex].
type Mutex struct{}

// Lock hangs if the mutex is held.
func (*Mutex) Lock() {
	awaitRelease(mutex)
	trace.Current.Acquire(mutex)
}

// Unlock panics if the mutex is free.
func (*Mutex) Unlock() { trace.Current.Release(mutex) }

// RWMutex stands for the readers' side of [sync.RWMutex].
type RWMutex struct{}

// RLock adds a reader.
func (*RWMutex) RLock() { trace.Current.Acquire(readLock) }

// RUnlock panics if there is no reader.
func (*RWMutex) RUnlock() { trace.Current.Release(readLock) }

// WaitGroup stands for [sync.WaitGroup].
type WaitGroup struct{}

// Add adds n tasks.
func (*WaitGroup) Add(n int) {
	for range n {
		trace.Current.Acquire(waitGroup)
	}
}

// Done panics if there is no task.
func (*WaitGroup) Done() { trace.Current.Release(waitGroup) }

// awaitRelease waits for good, because a program has no second goroutine that could release the resource.
func awaitRelease(resource string) {
	if trace.Current.Holds(resource) {
		select {}
	}
}
