package kube

import (
	"go/types"
	"strings"
)

// A Runner is a function that runs the functions it is given.
type Runner uint8

// The runners. The zero value stands for any other function.
const (
	RetriesConflicts Runner = iota + 1 // again while the function returns a conflict
	RetriesChosen                      // again while its predicate accepts the error
	Polls                              // again until the function succeeds
	Repeats                            // again and again, on a timer
	RunsOnce                           // at most once in the life of the process
)

// RunnerOf says how fn runs its function arguments.
func RunnerOf(fn types.Object) Runner {
	if fn == nil {
		return 0
	}
	switch name, path := fn.Name(), PathOf(fn); {
	case path == RetryPath && name == "RetryOnConflict":
		return RetriesConflicts
	case path == RetryPath && name == "OnError":
		return RetriesChosen
	case path == waitPath && hasPrefix(name, "Poll", "ExponentialBackoff"),
		strings.HasPrefix(name, "Eventually") && hasPrefix(path, "github.com/onsi/gomega", "github.com/stretchr/testify/"),
		hasPrefix(path, "github.com/avast/retry-go", "github.com/cenkalti/backoff", "github.com/sethvargo/go-retry") && hasPrefix(name, "Do", "Retry"):
		return Polls
	case path == waitPath && (strings.Contains(name, "Until") || name == "Forever"), strings.HasPrefix(path, "github.com/robfig/cron"):
		return Repeats
	case path == "sync" && (Name(fn) == "sync.Once.Do" || strings.HasPrefix(name, "Once")):
		return RunsOnce
	}
	return 0
}

// Waits reports whether fn makes a timer or sleeps, as a loop does that reruns its body.
func Waits(fn types.Object) bool {
	return PathOf(fn) == "time" && receiverOf(fn) == nil && hasPrefix(fn.Name(), "Sleep", "After", "Tick", "NewTicker", "NewTimer")
}

// Requeues reports whether fn puts a key back on a work queue.
func Requeues(fn types.Object) bool {
	return PathOf(fn) == workqueuePath && (fn.Name() == "AddRateLimited" || fn.Name() == "AddAfter")
}

// TakesWork reports whether fn takes the next key from a work queue.
func TakesWork(fn types.Object) bool { return PathOf(fn) == workqueuePath && fn.Name() == "Get" }

// IsReconcileResult reports whether t is the result by which a reconciler asks to be requeued.
func IsReconcileResult(t types.Type) bool { return Is(t, reconcilePath, "Result") }

// IsReconcile reports whether an error returned by fn gets its work retried.
func IsReconcile(fn *types.Func) bool {
	results := fn.Signature().Results()
	return results.Len() == 2 && IsReconcileResult(results.At(0).Type()) ||
		fn.Signature().Recv() != nil && (hasPrefix(fn.Name(), "Reconcile", "FinalizeKind") || syncsKey(fn))
}

// syncsKey recognises the handler that a work queue's worker calls, such as syncFleet(ctx, key string) error.
func syncsKey(fn *types.Func) bool {
	params, results := fn.Signature().Params(), fn.Signature().Results()
	return strings.HasPrefix(fn.Name(), "sync") && params.Len() > 0 && params.At(params.Len()-1).Name() == "key" &&
		results.Len() == 1 && IsError(results.At(0).Type())
}

// IsRunnable reports whether fn is the Start method of something that a manager runs once.
func IsRunnable(fn *types.Func) bool {
	sig := fn.Signature()
	return fn.Name() == "Start" && sig.Recv() != nil && sig.Params().Len() == 1 && sig.Results().Len() == 1
}

// IsRunnableFunc reports whether t is the type that makes a function something that a manager runs once.
func IsRunnableFunc(t types.Type) bool { return Is(t, runtimeRoot+"/pkg/manager", "RunnableFunc") }

// IsControllerLibrary reports whether a package that imports path holds a controller.
func IsControllerLibrary(path string) bool {
	return path == workqueuePath || path == reconcilePath || path == runtimeRoot || path == ControllerUtilPath
}

// IsCommandLibrary reports whether a package that imports path holds commands for a terminal.
func IsCommandLibrary(path string) bool {
	return path == "github.com/spf13/cobra" || hasPrefix(path, "github.com/urfave/cli", "k8s.io/cli-runtime/", "github.com/alecthomas/kong")
}

// IsHandlerFuncs reports whether t is the struct whose function fields an informer calls with its cached objects.
func IsHandlerFuncs(t types.Type) bool {
	return Is(t, cachePath, "ResourceEventHandlerFuncs", "ResourceEventHandlerDetailedFuncs")
}

// IsHandlerMethod reports whether fn is a method that an informer calls with its cached objects.
func IsHandlerMethod(fn *types.Func) bool {
	recv, params := receiverOf(fn), fn.Signature().Params()
	if recv == nil || params.Len() == 0 || !types.IsInterface(params.At(0).Type()) || fn.Signature().Results().Len() > 0 {
		return false
	}
	add, update, remove := Method(recv, "OnAdd"), Method(recv, "OnUpdate"), Method(recv, "OnDelete")
	return add != nil && update != nil && remove != nil && (fn == add || fn == update || fn == remove)
}

// HandlesDeletion reports whether the method, function field or event type of that name is the one for deleted objects.
func HandlesDeletion(name string) bool { return strings.Contains(name, "Delete") }

// IsWatchEvent reports whether t is an event in which controller-runtime hands out its cache's own objects.
func IsWatchEvent(t types.Type) bool {
	return Is(t, eventPath, "CreateEvent", "UpdateEvent", "DeleteEvent", "TypedCreateEvent", "TypedUpdateEvent", "TypedDeleteEvent")
}
