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
}

// A wholeRun collects what the packages of a run say about their project.
type wholeRun struct {
	Phase
	facts   *factStore
	surveys []*analysis.Analyzer
	read    func(root string) *manifest.Set

	mu        sync.Mutex
	manifests map[string]func() *manifest.Set // by root
	members   map[string]*member              // by import path
}

// A member is a package of a project, once its syntax is gone.
type member struct {
	*project.Package
	unit     *load.Unit
	doubtful []doubt
}

// A doubt is the complaint about an ignore comment that no rule has used so far.
type doubt struct {
	Finding
	kind finding.Doubt
}

// start returns nil for a nil phase.
func (p *Phase) start(program *load.Program, cfg load.Config, facts *factStore) *wholeRun {
	if p == nil {
		return nil
	}
	w := &wholeRun{Phase: *p, facts: facts, manifests: map[string]func() *manifest.Set{}, members: map[string]*member{}}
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
	}
	return w
}

func (w *wholeRun) manifestsOf(unit *load.Unit) *manifest.Set {
	return w.manifestsBelow(w.RootOf(unit.Dir))
}

func (w *wholeRun) manifestsBelow(root string) *manifest.Set {
	w.mu.Lock()
	if w.manifests[root] == nil {
		w.manifests[root] = sync.OnceValue(func() *manifest.Set { return w.read(root) })
	}
	read := w.manifests[root]
	w.mu.Unlock()
	return read()
}

// survey notes what the project needs of a unit. It returns the unit's errors so far, or else its own.
func (w *wholeRun) survey(run *unitRun, errs []Error) []Error {
	if w == nil || w.Joiner == nil {
		return errs
	}
	unit := run.unit
	m := &member{unit: unit, Package: &project.Package{
		Path: unit.PkgPath, Name: unit.Name, Dir: unit.Dir, Imports: importsOf(withoutTests(unit)), Surveys: map[*analysis.Analyzer]any{},
	}}
	for _, survey := range w.surveys {
		var err error
		switch {
		case len(errs) > 0 && !survey.RunDespiteErrors:
		case unit.Primary:
			err = run.analyze(survey)
			m.Surveys[survey] = run.results[survey]
		default:
			err = run.exportFacts(survey)
		}
		if err != nil && len(errs) == 0 {
			errs = []Error{{Message: err.Error()}}
		}
	}
	m.Broken = len(errs) > 0
	for _, d := range run.doubtful {
		m.doubtful = append(m.doubtful, doubt{run.place(d), d.Doubt})
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if unit.Primary || unit.Root { // where a test file is broken, the package comes again without it
		w.members[unit.PkgPath] = m
	}
	return errs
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
