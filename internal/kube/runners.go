package kube

import (
	"go/types"
	"slices"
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
	case path == waitPath && (strings.Contains(name, "Until") || name == "Forever"),
		hasPrefix(path, "github.com/robfig/cron", "github.com/go-co-op/gocron"):
		return Repeats
	case path == "sync" && (Name(fn) == "sync.Once.Do" || strings.HasPrefix(name, "Once")):
		return RunsOnce
	}
	return 0
}

// EndsOnError reports whether fn is a poll that gives up as soon as its function returns an error.
func EndsOnError(fn types.Object) bool { return RunnerOf(fn) == Polls && PathOf(fn) == waitPath }

// RunsForCaller reports whether fn runs the function that it is given as a part of its caller's work, and does not keep it for later.
func RunsForCaller(fn types.Object) bool {
	switch Name(fn) {
	case errgroupPath + ".Group.Go", "sync.WaitGroup.Go", waitPath + ".Group.Start", waitPath + ".Group.StartWithContext",
		workqueuePath + ".ParallelizeUntil":
		return true
	}
	return EffectOf(fn).Feeds != 0
}

const errgroupPath = "golang.org/x/sync/errgroup"

// JoinsGroup reports whether fn runs a function whose error its receiver keeps for one that [WaitsForGroup].
func JoinsGroup(fn types.Object) bool { return Name(fn) == errgroupPath+".Group.Go" }

// WaitsForGroup reports whether fn returns the first error of a group.
func WaitsForGroup(fn types.Object) bool { return Name(fn) == errgroupPath+".Group.Wait" }

// EndsRequeues reports whether fn wraps an error in one that controller-runtime does not run a reconciler again for.
func EndsRequeues(fn types.Object) bool { return Name(fn) == reconcilePath+".TerminalError" }

// Waits reports whether fn makes a timer or sleeps, as a loop does that reruns its body.
func Waits(fn types.Object) bool {
	return PathOf(fn) == "time" && receiverOf(fn) == nil && hasPrefix(fn.Name(), "Sleep", "After", "Tick", "NewTicker", "NewTimer")
}

// Ticks reports whether t is the channel of a timer or a ticker.
func Ticks(t types.Type) bool {
	channel, ok := t.Underlying().(*types.Chan)
	return ok && Is(channel.Elem(), "time", "Time")
}

// Locks reports whether fn takes a mutex for writing.
func Locks(fn types.Object) bool { return PathOf(fn) == "sync" && fn.Name() == "Lock" }

// Unlocks reports whether fn gives such a mutex back.
func Unlocks(fn types.Object) bool { return PathOf(fn) == "sync" && fn.Name() == "Unlock" }

// Requeues reports whether fn puts a key back on a work queue.
func Requeues(fn types.Object) bool {
	return PathOf(fn) == workqueuePath && (fn.Name() == "AddRateLimited" || fn.Name() == "AddAfter")
}

// Enqueues reports whether fn puts a key on a work queue, for the first time or again.
func Enqueues(fn types.Object) bool {
	return PathOf(fn) == workqueuePath && strings.HasPrefix(fn.Name(), "Add")
}

// TakesWork reports whether fn takes the next key from a work queue.
func TakesWork(fn types.Object) bool { return PathOf(fn) == workqueuePath && fn.Name() == "Get" }

// IsReconcileResult reports whether t is the result by which a reconciler asks to be requeued.
func IsReconcileResult(t types.Type) bool { return Is(t, reconcilePath, "Result") }

// IsReconcile reports whether fn has the signature of a reconciler, or of a part of one, in controller-runtime or Knative.
func IsReconcile(fn *types.Func) bool {
	params, results := fn.Signature().Params(), fn.Signature().Results()
	switch results.Len() {
	case 1:
		takesKey := params.Len() == 2 && IsContext(params.At(0).Type()) && types.Identical(params.At(1).Type(), types.Typ[types.String])
		return Is(results.At(0).Type(), "knative.dev/pkg/reconciler", "Event") ||
			takesKey && IsError(results.At(0).Type()) && fn.Name() == "Reconcile" && receiverOf(fn) != nil
	case 2:
		return IsReconcileResult(results.At(0).Type())
	}
	return false
}

// IsRunnable reports whether fn is the method by which a manager runs something once. Before v0.7 it took a channel.
func IsRunnable(fn *types.Func) bool {
	sig := fn.Signature()
	if fn.Name() != "Start" || sig.Recv() == nil || sig.Params().Len() != 1 || sig.Results().Len() != 1 || !IsError(sig.Results().At(0).Type()) {
		return false
	}
	_, isChannel := sig.Params().At(0).Type().Underlying().(*types.Chan)
	return isChannel || IsContext(sig.Params().At(0).Type())
}

// IsRunnableFunc reports whether t is the type that makes a function something that a manager runs once.
func IsRunnableFunc(t types.Type) bool { return Is(t, runtimeRoot+"/pkg/manager", "RunnableFunc") }

// HoldsLeaderCallback reports whether field holds the function that runs when a leader election is won.
func HoldsLeaderCallback(field types.Object) bool {
	return Name(field) == "k8s.io/client-go/tools/leaderelection.OnStartedLeading"
}

// HoldsCommand reports whether field holds a function that runs once when a user types a command.
func HoldsCommand(field types.Object) bool {
	path := PathOf(field)
	return path == "github.com/spf13/cobra" && strings.Contains(field.Name(), "Run") ||
		strings.HasPrefix(path, "github.com/urfave/cli") && slices.Contains([]string{"Action", "Before", "After"}, field.Name())
}

// AnswersRequest reports whether t is what an HTTP handler writes its answer to.
func AnswersRequest(t types.Type) bool {
	return Is(t, "net/http", "ResponseWriter") || Is(t, "github.com/gin-gonic/gin", "Context") ||
		Is(t, "github.com/labstack/echo/v4", "Context") || Is(t, "github.com/emicklei/go-restful/v3", "Response")
}

const builderPath = runtimeRoot + "/pkg/builder"

// AddsWatch reports whether fn makes a controller run when an object of the kind of its first argument changes.
func AddsWatch(fn types.Object) bool {
	return PathOf(fn) == builderPath && (fn.Name() == "For" || fn.Name() == "Owns" || fn.Name() == "Watches")
}

// FiltersEvents reports whether fn keeps some changes from running a controller.
func FiltersEvents(fn types.Object) bool {
	return PathOf(fn) == builderPath && (fn.Name() == "WithEventFilter" || fn.Name() == "WithPredicates")
}

// IsHandlerFuncs reports whether t is the struct whose function fields an informer calls with its cached objects.
func IsHandlerFuncs(t types.Type) bool {
	return Is(t, cachePath, "ResourceEventHandlerFuncs", "ResourceEventHandlerDetailedFuncs", "FilteringResourceEventHandler",
		"TypedResourceEventHandlerFuncs", "TypedResourceEventHandlerDetailedFuncs", "TypedFilteringResourceEventHandler")
}

// RegistersHandler reports whether controller-runtime calls the function that fn is given with its cache's own objects.
func RegistersHandler(fn types.Object) bool {
	switch strings.TrimPrefix(Name(fn), runtimeRoot+"/pkg/") {
	case "predicate.NewPredicateFuncs", "predicate.NewTypedPredicateFuncs", "handler.EnqueueRequestsFromMapFunc",
		"handler.TypedEnqueueRequestsFromMapFunc":
		return true
	}
	return strings.HasPrefix(Name(fn), runtimeRoot) && strings.HasSuffix(Name(fn), ".FieldIndexer.IndexField") // which has moved between packages
}

// HoldsUpdateHandler reports whether field holds the function that an informer calls when an object changes.
func HoldsUpdateHandler(field types.Object) bool { return Name(field) == cachePath+".UpdateFunc" }

// IsHandlerMethod reports whether fn is a method that an informer calls with its cached objects.
func IsHandlerMethod(fn *types.Func) bool {
	recv, params := receiverOf(fn), fn.Signature().Params()
	if recv == nil || params.Len() == 0 || fn.Signature().Results().Len() > 0 {
		return false
	}
	add, update, remove := Method(recv, "OnAdd"), Method(recv, "OnUpdate"), Method(recv, "OnDelete")
	if add == nil || update == nil || remove == nil || fn != add && fn != update && fn != remove {
		return false
	}
	return types.IsInterface(params.At(0).Type()) || takes(remove.Signature(), cachePath, "DeletedObject")
}

// HandlesDeletion reports whether the method, function field or event type of that name is the one for deleted objects.
func HandlesDeletion(name string) bool { return strings.Contains(name, "Delete") }

// IsWatchEvent reports whether t is an event in which controller-runtime hands out its cache's own objects.
func IsWatchEvent(t types.Type) bool {
	return Is(t, eventPath, "CreateEvent", "UpdateEvent", "DeleteEvent", "TypedCreateEvent", "TypedUpdateEvent", "TypedDeleteEvent")
}
