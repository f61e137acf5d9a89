package output

import (
	"fmt"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// A Problem is something that could not be checked or fixed.
type Problem struct {
	Packages []string // the IDs of the packages that it kept from being checked
	Headline string
	Details  []string
}

func (p Problem) String() string {
	return strings.Join(append([]string{p.Headline}, p.Details...), "\n  ")
}

// maxDetails is enough to show the cause; the compiler can list the rest.
const maxDetails = 3

// Problems explains the report's failures. Those with a common cause become one problem.
func (r *Report) Problems() []Problem {
	var problems []Problem
	var tooNew, lacking, ungenerated []check.Failure
	for _, failure := range r.Failures {
		switch {
		case failure.NewerGo() != "":
			tooNew = append(tooNew, failure)
		case len(failure.Missing) > 0:
			lacking = append(lacking, failure)
		case slices.ContainsFunc(failure.Errors, func(e check.Error) bool { return lacksDeepCopy.MatchString(e.Message) }):
			ungenerated = append(ungenerated, failure)
		default:
			problems = append(problems, r.brokenPackage(failure))
		}
	}
	if len(tooNew) > 0 {
		problems = append(problems, outdatedBuild(tooNew))
	}
	if len(ungenerated) > 0 {
		problems = append(problems, r.missingDeepCopy(ungenerated))
	}
	if len(lacking) > 0 {
		problems = append(problems, r.missingImports(lacking))
	}
	if r.Plan != nil {
		for _, refusal := range r.Plan.Refusals {
			problems = append(problems, Problem{Headline: fmt.Sprintf("cannot fix %s: %s", paths.Relative(r.Dir, refusal.File), refusal.Reason)})
		}
	}
	return problems
}

var lacksDeepCopy = regexp.MustCompile(`(missing method|no field or method) DeepCopy(Object|Into)?\b`)

func (r *Report) brokenPackage(failure check.Failure) Problem {
	problem := Problem{Packages: []string{failure.Package}, Headline: r.subject(failure) + " could not be checked:"}
	if len(failure.Files) == 0 && failure.Dir == "" {
		problem.Headline = fmt.Sprintf("no package matches %s: %s", failure.Package, r.shorten(failure.Errors[0].Message))
		return problem
	}
	for _, e := range failure.Errors {
		if !strings.HasPrefix(e.Message, "\t") { // the type checker's footnote to the error before
			problem.Details = append(problem.Details, r.errorLine(e))
		}
	}
	problem.Details = firstFew(slices.Compact(problem.Details), "error") // go list and the parser can say the same
	if failure.Excluded {
		problem.Details = append(problem.Details, "It is excluded, but code that is not excluded imports it.")
	}
	return problem
}

// subject names what could not be checked.
func (r *Report) subject(failure check.Failure) string {
	switch {
	case !failure.Unlisted:
		return describe(failure.Package)
	case failure.Dir == r.Dir:
		return "the current folder"
	}
	return paths.Relative(r.Dir, failure.Dir)
}

func (r *Report) errorLine(e check.Error) string {
	return r.shorten(strings.TrimPrefix(e.Pos+": "+e.Message, ": "))
}

func (r *Report) missingDeepCopy(failures []check.Failure) Problem {
	problem := Problem{Headline: `generated deep-copy code is missing; generate it first, usually with "make generate"`}
	for _, failure := range failures {
		problem.Packages = append(problem.Packages, failure.Package)
		problem.Details = append(problem.Details, describe(failure.Package)+" could not be checked:", "  "+r.errorLine(failure.Errors[0]))
	}
	return problem
}

func outdatedBuild(failures []check.Failure) Problem {
	var problem Problem
	var needed string
	for _, failure := range failures {
		problem.Packages = append(problem.Packages, failure.Package)
		if version.Compare(failure.NewerGo(), needed) > 0 {
			needed = failure.NewerGo()
		}
	}
	advice := "install ctrlvet again with that Go"
	if os.Getenv("PRE_COMMIT") != "" { // which keeps a build of its own
		advice = `run "pre-commit clean" and commit again with that Go on the PATH, or set the hook's language_version`
	}
	problem.Headline = fmt.Sprintf("%s could not be checked, because ctrlvet was built with %s and the code needs %s; %s",
		describeAll(failures), runtime.Version(), needed, advice)
	return problem
}

func (r *Report) missingImports(failures []check.Failure) Problem {
	var problem Problem
	reasons := map[string]string{}
	for _, failure := range failures {
		problem.Packages = append(problem.Packages, failure.Package)
		for _, missing := range failure.Missing {
			reasons[missing.Path] = missing.Reason
		}
	}
	problem.Headline = describeAll(failures) + " could not be checked, because imports are missing:"
	for _, path := range slices.Sorted(maps.Keys(reasons)) {
		reason := r.shorten(reasons[path])
		if !strings.Contains(reason, path) {
			reason = path + ": " + reason
		}
		problem.Details = append(problem.Details, reason)
	}
	problem.Details = firstFew(problem.Details, "import")
	if advice := r.followUp(); advice != "" && r.Written {
		problem.Details = append(problem.Details, advice)
	} else if isVendored(failures) {
		problem.Details = append(problem.Details, `Run "go mod vendor".`)
	}
	return problem
}

// followUp says what must be run if the fixes import a package that the module does not have yet.
func (r *Report) followUp() string {
	if r.Plan == nil {
		return ""
	}
	// Only a package that compiled can have been changed.
	lacking := slices.DeleteFunc(slices.Clone(r.Plan.After.Failures), func(f check.Failure) bool {
		for _, change := range r.Plan.Changes {
			if slices.Contains(f.Files, change.File) && len(f.Missing) > 0 {
				return false
			}
		}
		return true
	})
	switch {
	case len(lacking) == 0:
		return ""
	case isVendored(lacking):
		return `The fixes import a package that is not vendored. After them, run "go mod vendor", then ctrlvet again.`
	}
	return `The fixes import a package that the module lacks. After them, run "go mod tidy", then ctrlvet again.`
}

func isVendored(failures []check.Failure) bool {
	return slices.ContainsFunc(failures, func(f check.Failure) bool { return strings.Contains(f.Missing[0].Reason, "-mod=vendor") })
}

func describeAll(failures []check.Failure) string {
	who := describe(failures[0].Package)
	if len(failures) > 1 {
		who += " and " + count(len(failures)-1, "other package")
	}
	return who
}

// describe names a package by its ID, such as "p [p.test]".
func describe(id string) string {
	if _, binary, ok := strings.Cut(id, " ["); ok {
		return "the tests of " + strings.TrimSuffix(binary, ".test]")
	}
	return "package " + id
}

// shorten puts a message of the go command or the type checker on one line, with relative paths.
func (r *Report) shorten(message string) string {
	if r.Dir != filepath.Dir(r.Dir) {
		message = strings.ReplaceAll(message, r.Dir+string(filepath.Separator), "")
	}
	return strings.Join(strings.Fields(message), " ")
}

func firstFew(details []string, noun string) []string { return first(maxDetails, details, noun) }

func first(n int, details []string, noun string) []string {
	if more := len(details) - n; more > 0 {
		return append(details[:n], "and "+count(more, "more "+noun))
	}
	return details
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
