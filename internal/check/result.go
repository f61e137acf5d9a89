package check

import (
	"cmp"
	"go/token"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/baseline"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/load"
	"github.com/ctrlvet/ctrlvet/internal/patch"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// A Result is the outcome of a run, in a stable order. It holds no syntax or types.
type Result struct {
	Files     []string // the Go files that were checked
	Inputs    []string // those, and the user's other Go files and manifests that the result depends on
	Findings  []Finding
	Failures  []Failure
	Omissions []Omission
	Matches   []baseline.Match   // the findings that a baseline records, which are not among the others
	Projects  []*project.Project `cbor:"-"` // if the phase keeps them
}

// A Finding is a diagnostic of an analyzer.
type Finding struct {
	Package    string // the package's ID, as go vet prints it
	Rule       string
	Category   string
	Message    string
	Level      finding.Level
	Trace      []Step
	Start, End token.Position
	Source     string // the Go file that holds it, whatever a line directive says
	// File is nil where Start is not a place in the parsed file: under cgo or a line directive.
	File  *File
	Fix   *Fix
	NoFix string // why a rule has no fix for it
	// Fingerprint identifies the finding across edits. It is empty for a function that was not checked.
	Fingerprint string
	Entry       baseline.Entry // what a baseline would record of it
	OfProject   bool           // it comes from the project as a whole
}

// A Fix is a set of edits to one file.
type Fix struct {
	Message string
	File    *File
	Edits   []patch.Edit
}

// Caveat returns what the user must know before relying on the fix: all of its description but the first sentence.
func (f *Fix) Caveat() string {
	_, caveat, _ := strings.Cut(f.Message, ". ")
	return caveat
}

// A Failure is a package that could not be checked.
type Failure struct {
	Package string // the package's ID
	Dir     string // empty if there is no such package
	Files   []string
	Errors  []Error
	Missing []load.MissingImport
	// Dependents are the checked files whose packages import it, directly or not.
	Dependents []string
	// Excluded says that it counts only because of its dependents.
	Excluded bool
	// Unlisted says that the go command could not list its packages. Package and Dir are then a module's folder, or a file.
	Unlisted bool
}

// An Error is one reason for a failure.
type Error struct {
	Pos     string // "file:line:col", or less
	Message string
}

// Add merges the result of another run into r.
func (r *Result) Add(other *Result) {
	r.Files = append(r.Files, other.Files...)
	r.Inputs = append(r.Inputs, other.Inputs...)
	r.Findings = append(r.Findings, other.Findings...)
	r.Matches = append(r.Matches, other.Matches...)
	r.Failures = append(r.Failures, other.Failures...)
	r.Omissions = append(r.Omissions, other.Omissions...)
	r.Projects = append(r.Projects, other.Projects...)
	r.sort()
}

// dropSuperseded removes what a rule has said of one package, where it says more in view of the whole project.
func (r *Result) dropSuperseded() {
	type place struct {
		rule  string
		start token.Position
	}
	ofProject := map[place]bool{}
	for _, f := range r.Findings {
		ofProject[place{f.Rule, f.Start}] = ofProject[place{f.Rule, f.Start}] || f.OfProject
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return !f.OfProject && ofProject[place{f.Rule, f.Start}] })
}

func (r *Result) sort() {
	r.dropSuperseded()
	slices.Sort(r.Files)
	slices.SortFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.Start.Filename, b.Start.Filename), a.Start.Line-b.Start.Line, a.Start.Column-b.Start.Column,
			cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message),
		)
	})
	// The projects of two modules can draw one conclusion about code that they share.
	r.Findings = slices.CompactFunc(r.Findings, func(a, b Finding) bool { return a.Start == b.Start && a.Message == b.Message && b.OfProject })
	// A test variant shares the errors of its package, which sorts first.
	slices.SortFunc(r.Failures, func(a, b Failure) int { return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Dir, b.Dir)) })
	type identity struct{ path, dir string } // two modules may have the same path
	index := map[identity]int{}
	var failures []Failure
	for _, f := range r.Failures {
		path, _, _ := strings.Cut(f.Package, " [")
		if i, repeat := index[identity{path, f.Dir}]; repeat {
			failures[i].Dependents = slices.Concat(failures[i].Dependents, f.Dependents)
			continue
		}
		index[identity{path, f.Dir}] = len(failures)
		failures = append(failures, f)
	}
	r.Failures = failures
}

// OnlyLacksImports reports whether missing imports are all that is known to be wrong.
func (f Failure) OnlyLacksImports() bool {
	return len(f.Missing) > 0 && !slices.ContainsFunc(f.Errors, func(e Error) bool {
		return !strings.HasPrefix(e.Message, "could not import ")
	})
}

// NewerGo returns the version of Go that the package needs, if this program was built with an older one, or "".
func (f Failure) NewerGo() string {
	for _, e := range f.Errors {
		if needed := load.NewerGo(e.Message); needed != "" {
			return needed
		}
	}
	return ""
}
