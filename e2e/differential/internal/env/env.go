// Package env holds what a generated program can use besides its clients.
// ctrlvet reads it along with the programs, so it shows nothing of how their effects are recorded.
package env

import (
	"io"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Finalizer is the one that the programs add.
const Finalizer = "example.com/cleanup"

// An Env is the world outside the cluster.
type Env struct {
	Skip bool // sends a program down its early returns and gotos

	Count   int
	Slots   chan struct{} // a semaphore of one
	Done    chan string
	Tokens  chan struct{}
	In      io.Reader
	Out     io.Writer
	Events  record.EventRecorder
	Tickets Tickets
	Log     logr.Logger
}

// Tickets looks like a getter, but each call is a side effect.
type Tickets interface{ GetTicket() string }

// Total is a counter that is reached without an Env.
var Total int

// Protect adds the finalizer from another package than the program's.
func Protect(obj client.Object) {
	controllerutil.AddFinalizer(obj, Finalizer)
}

// Audit has a side effect in another package than the program's.
func Audit() { Total++ }
