package check

// An Omission is code that a run leaves out, as the go command does. Unlike a [Failure], it is no fault of the code.
type Omission struct {
	Path       string // of a file, or of the folder of a module or a binary
	Reason     Reason
	Constraint string // the file's //go:build expression, if that may be the cause
	Cause      string // why a manifest is refused, or a binary skipped
	Demanded   bool   // the user named this very file, so the run is incomplete without it
}

// A Reason says why code is left out.
type Reason int

// The reasons.
const (
	OtherModule   Reason = iota // a wildcard stops at its go.mod
	Constrained                 // it has a //go:build line
	OtherPlatform               // its name ends in another GOOS or GOARCH
	NeedsCgo
	TestFile
	NoModule
	HiddenFolder // such as testdata or _old; or the file's own name is of that kind
	RefusedManifest
	SkippedBinary // the project rules pass over it
)
