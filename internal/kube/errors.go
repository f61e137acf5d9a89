package kube

import (
	"go/types"
	"strings"
)

// An ErrorUse is what a library function does with an error that it is given.
type ErrorUse uint8

// The uses. With the zero value, the function is not known to handle errors.
const (
	TestsConflict ErrorUse = iota + 1 // tells a conflict from other errors
	GivesReason                       // returns its reason, which is "Conflict" for a conflict
	TestsOther                        // asks for some other kind of error; false for nil
	Wraps                             // returns an error in which IsConflict still finds it; nil for nil
	Formats                           // wraps it for a %w, and keeps only its text otherwise
	Flattens                          // returns a text or an error in which IsConflict cannot find it
	Aggregates                        // flattens it, unless the result goes to a function that Unwraps
	Unwraps                           // returns its cause, or the only member of an aggregate; nil for nil
	Aborts                            // ends the program if it is not nil
)

const aggregatesPath = "k8s.io/apimachinery/pkg/util/errors"

// ErrorUseOf says what fn does with its error arguments.
func ErrorUseOf(fn types.Object) ErrorUse {
	if fn == nil {
		return 0
	}
	switch name, path := fn.Name(), PathOf(fn); {
	case path == ErrorsPath && name == "IsConflict":
		return TestsConflict
	case path == ErrorsPath && name == "ReasonForError":
		return GivesReason
	case path == ErrorsPath && strings.HasPrefix(name, "Is"), path == "errors" && (name == "Is" || name == "As"):
		return TestsOther
	case path == "fmt" && name == "Errorf", path == "golang.org/x/xerrors" && name == "Errorf":
		return Formats
	case path == "fmt" && strings.HasPrefix(name, "Sprint"), path == "" && name == "Error",
		path == "errors" && name == "New", path == "github.com/pkg/errors" && (name == "New" || name == "Errorf"):
		return Flattens
	case path == aggregatesPath && name == "NewAggregate":
		return Aggregates
	case path == aggregatesPath && name == "Reduce", (path == "errors" || path == "github.com/pkg/errors") && (name == "Unwrap" || name == "Cause"):
		return Unwraps
	case path == "k8s.io/apimachinery/pkg/util/runtime" && name == "Must",
		(path == "github.com/spf13/cobra" || path == "k8s.io/kubectl/pkg/cmd/util") && name == "CheckErr":
		return Aborts
	case path == ClientPath && strings.HasPrefix(name, "Ignore"), path == "errors" && name == "Join",
		path == "github.com/pkg/errors" && hasPrefix(name, "Wrap", "With"):
		return Wraps
	}
	return 0
}

// TestsInvalid reports whether fn asks if the server rejected a request with 422.
func TestsInvalid(fn types.Object) bool { return PathOf(fn) == ErrorsPath && fn.Name() == "IsInvalid" }

// MakesError reports whether fn always returns an error that is not nil.
func MakesError(fn types.Object) bool {
	return fn != nil && (ErrorUseOf(fn) != 0 && (fn.Name() == "New" || fn.Name() == "Errorf") ||
		PathOf(fn) == ErrorsPath && strings.HasPrefix(fn.Name(), "New"))
}
