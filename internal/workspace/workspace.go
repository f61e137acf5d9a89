// Package workspace checks the code that a command line asks about, in however
// many modules it lies, and says what it leaves out.
package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/cache"
	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/load"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
)

// A Request says what to check.
type Request struct {
	Dir string // absolute
	// Args are package patterns, or Go and YAML files. None means every module at or below Dir.
	Args  []string
	Tests bool
	// Hook says that no person chose the files, so those that a run without Args passes over are skipped.
	Hook bool
	// Joiner has the rules that judge a whole project. It is nil if none is on.
	Joiner *finding.Joiner
	// Settings and KeepProjects are as in a [check.Phase].
	Settings     func(files []string) string
	KeepProjects bool
	// Cache may be nil.
	Cache *cache.Store
	// Tags returns the comma-separated build tags for the code in a folder.
	Tags func(dir string) (string, error)
	// Excludes reports whether a file, named by its absolute path, is neither reported on nor fixed.
	Excludes func(file string) bool
}

// A Workspace is a request, resolved to calls of the go command.
type Workspace struct {
	request Request
	builds  []*build
	named   []string // sorted; if any files are named, only they are reported on
	tree    tree     // what lies below the folders that were asked for
	strays  []check.Omission
	// failures are known before anything is loaded.
	failures []check.Failure
}

// A build is code that one call of the go command lists: a module, or the modules of a go.work.
type build struct {
	load.Config
	phase  check.Phase
	onDisk *check.Result // the last result without an overlay
}

// Progress says how far a check has come.
type Progress struct {
	Build, Builds     int // counted from 1
	Checked, Packages int // of this build; there are no packages until they are listed
}

// Open finds the modules of a request.
func Open(request Request) (*Workspace, error) {
	w := &Workspace{request: request}
	patterns, files, err := splitArgs(request.Dir, request.Args)
	switch {
	case err != nil:
	case len(files) > 0:
		err = w.addFiles(files)
	case len(patterns) > 0:
		err = w.addPatterns(patterns)
	default:
		err = w.addEveryModule()
	}
	if err != nil {
		return nil, err
	}
	for _, b := range w.builds {
		b.phase.Joiner, b.phase.Everywhere = request.Joiner, b.phase.Everywhere || request.Hook
		b.phase.Settings, b.phase.KeepProjects, b.Cache = request.Settings, request.KeepProjects, request.Cache
		if request.Joiner != nil {
			b.addContext()
		}
	}
	return w, nil
}

// Check runs the suite, with the contents of some files replaced by the overlay.
func (w *Workspace) Check(ctx context.Context, suite []*analysis.Analyzer, overlay map[string][]byte, progress func(Progress)) (*check.Result, error) {
	all := &check.Result{Failures: slices.Clone(w.failures)}
	for i, b := range w.builds {
		report := func(checked, packages int) { progress(Progress{i + 1, len(w.builds), checked, packages}) }
		report(0, 0)
		result, err := b.check(ctx, suite, overlay, report)
		if err != nil && (len(w.builds) == 1 || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			result = &check.Result{Failures: []check.Failure{unloadable(b.Dir, err)}}
		}
		all.Add(result)
	}
	all.Omissions = slices.Concat(w.omissions(all), distinct(all.Omissions))
	w.narrow(all)
	if len(all.Files) == 0 && len(all.Failures) == 0 && len(w.named) == 0 {
		return nil, errors.New("no Go file is left to check; see -exclude, -test and -tags")
	}
	return all, nil
}

// check spares the rounds of -fix the modules that no fix touches.
func (b *build) check(ctx context.Context, suite []*analysis.Analyzer, overlay map[string][]byte, progress func(done, total int)) (*check.Result, error) {
	isReplaced := func(file string) bool { return overlay[file] != nil }
	if len(overlay) > 0 && b.onDisk != nil && !slices.ContainsFunc(b.onDisk.Inputs, isReplaced) {
		return b.onDisk, nil
	}
	cfg := b.Config
	if cfg.Overlay, cfg.Cancel = overlay, ctx; len(overlay) > 0 {
		cfg.Cache = cfg.Cache.Drafting()
	}
	result, err := check.RunProject(cfg, suite, &b.phase, progress)
	if len(overlay) == 0 {
		b.onDisk = result
	}
	return result, err
}

func unloadable(path string, cause error) check.Failure {
	return check.Failure{Package: path, Dir: path, Unlisted: true, Errors: []check.Error{{Message: cause.Error()}}}
}

// narrow keeps of a result what the request covers.
func (w *Workspace) narrow(result *check.Result) {
	result.Files = slices.DeleteFunc(result.Files, w.omits)
	// What is wrong with a project shows at calls that need not be in the files that caused it.
	anywhere := w.request.Hook || slices.ContainsFunc(w.named, manifest.IsYAML)
	result.Findings = slices.DeleteFunc(result.Findings, func(f check.Finding) bool {
		return w.omits(f.Source) && (!anywhere || !f.OfProject) || w.request.Excludes(f.Source) || w.request.Excludes(f.Start.Filename)
	})
	for i, f := range result.Findings {
		if f.Fix != nil && f.OfProject && (w.request.Excludes(f.Fix.File.Name) || w.omits(f.Fix.File.Name) && !anywhere) {
			result.Findings[i].Fix, result.Findings[i].NoFix = nil, "it would change "+filepath.Base(f.Fix.File.Name)+", which is not among the files that are checked"
		}
	}
	var failures []check.Failure
	for _, f := range result.Failures {
		// "./..." passes over a folder whose files are all outside the build. So do named files.
		if len(w.named) > 0 && isOutsideBuild(f) {
			continue
		}
		// Without its summaries, the code that calls a package loses findings.
		f.Excluded = w.excludesAll(filesOf(f))
		if !f.Excluded || slices.ContainsFunc(f.Dependents, func(file string) bool { return !w.omits(file) }) {
			failures = append(failures, f)
		}
	}
	result.Failures = failures
}

// filesOf also knows the files of a package that the go command rejects outright.
func filesOf(f check.Failure) []string {
	if len(f.Files) > 0 || f.Unlisted {
		return f.Files
	}
	return goFilesIn(f.Dir)
}

func isOutsideBuild(f check.Failure) bool {
	return len(f.Files) == 0 && !f.Unlisted && slices.ContainsFunc([]string{"build constraints exclude all", "no Go files", "no non-test Go files"},
		func(complaint string) bool { return strings.Contains(f.Errors[0].Message, complaint) })
}

func (w *Workspace) omits(file string) bool {
	return w.request.Excludes(file) || len(w.named) > 0 && !sortedHas(w.named, file)
}

func (w *Workspace) excludesAll(files []string) bool {
	return len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool { return !w.request.Excludes(file) })
}

func sortedHas(files []string, file string) bool {
	_, found := slices.BinarySearch(files, file)
	return found
}
