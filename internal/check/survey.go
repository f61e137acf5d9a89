package check

import (
	"go/ast"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/load"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/paths"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// A Phase says how to judge the code of a run as a whole.
type Phase struct {
	// Joiner is nil if no rule needs that. The others still get the manifests.
	Joiner *finding.Joiner
	// Everywhere reports also on the packages that are only context.
	Everywhere bool
	// RootOf, if set, divides the code into projects. It returns the folder of the one that holds a package's folder.
	// Without it there is one, whose folder is that of the repository.
	RootOf func(dir string) string
	// Settings is [finding.Project.Describe]. Without it, no finding is cached.
	Settings func(files []string) string
	// KeepProjects asks for [Result.Projects].
	KeepProjects bool
}

// A wholeRun collects what the packages of a run say about their project.
type wholeRun struct {
	Phase
	program *load.Program
	facts   *factStore
	surveys []*analysis.Analyzer
	read    func(root string) *manifest.Set

	mu        sync.Mutex
	manifests map[string]func() *manifests // by root
	members   map[string]*member           // by import path
}

// A member is a package of a project, once its syntax is gone.
type member struct {
	*project.Package
	unit     *load.Unit
	outcome  *outcome
	reopened *reopened // nil until a hearing needs it
	doubts   []doubt   // those that no conclusion has settled
}

// start returns nil for a nil phase.
func (p *Phase) start(program *load.Program, cfg load.Config, facts *factStore) *wholeRun {
	if p == nil {
		return nil
	}
	w := &wholeRun{Phase: *p, program: program, facts: facts, manifests: map[string]func() *manifests{}, members: map[string]*member{}}
	if p.Joiner != nil {
		w.surveys = p.Joiner.Surveys()
	}
	// The YAML in another module's folder is that module's, unless this code lies in there too.
	isForeign := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "go.mod"))
		return err == nil && !slices.ContainsFunc(program.ModuleDirs(), func(own string) bool { return paths.Contains(dir, own) })
	}
	w.read = func(root string) *manifest.Set { return manifest.Read(root, isForeign, cfg.Overlay) }
	if p.RootOf == nil {
		root := paths.Enclosing(paths.Enclosing(cfg.Dir, "go.mod"), ".git")
		w.RootOf = func(string) string { return root }
		go w.readerOf(root)() // while the dependencies are loaded
	}
	return w
}

// survey notes what the project needs of a unit. It returns the unit's errors so far, or else its own.
func (r *unitRun) survey(o *outcome, errs []Error) []Error {
	if r.whole == nil {
		return errs
	}
	o.surveys = map[*analysis.Analyzer]any{}
	for _, survey := range r.whole.surveys {
		var err error
		switch {
		case len(errs) > 0 && !survey.RunDespiteErrors:
		case r.unit.Primary:
			err = r.analyze(survey)
			o.surveys[survey] = r.results[survey]
		default:
			err = r.exportFacts(survey)
		}
		if err != nil && len(errs) == 0 {
			errs = []Error{{Message: err.Error()}}
		}
	}
	return errs
}

// admit makes a unit a member of its project.
func (w *wholeRun) admit(unit *load.Unit, o *outcome, broken bool) {
	if w == nil || !unit.Primary && !unit.Root {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// Where a test file is broken, the package comes again without it.
	w.members[unit.PkgPath] = &member{
		Package: &project.Package{Path: unit.PkgPath, Name: unit.Name, Dir: unit.Dir, Imports: o.Imports, Broken: broken},
		unit:    unit, outcome: o, doubts: slices.Clone(o.Doubts),
	}
}

func withoutTests(unit *load.Unit) []*ast.File {
	return slices.DeleteFunc(slices.Clone(unit.Syntax), func(file *ast.File) bool {
		return strings.HasSuffix(unit.Fset.File(file.FileStart).Name(), "_test.go")
	})
}

func importsOf(files []*ast.File) (imports []string) {
	for _, file := range files {
		for _, spec := range file.Imports {
			path, _ := strconv.Unquote(spec.Path.Value) // the parser has reported a faulty one
			imports = append(imports, path)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(imports)))
}
