// Package project is what the rules that judge a whole project get to see: its packages, the binaries
// that they make up, and its manifests. It holds no syntax and no types, only what surveys have noted.
//
// A survey is an analyzer whose result is plain data. It runs on each first-party package, and is shown no
// test files (though the analyzers that it requires are). One that sets RunDespiteErrors, and requires nothing,
// also runs on a package that does not compile. A rule lists its surveys, and later joins their results:
//
//	var Rule = &finding.Rule{Name: "twice", Surveys: []*analysis.Analyzer{registrations}, Join: join}
//
//	func join(p *project.Project) (found []finding.Conclusion) {
//		for _, binary := range p.Binaries {
//			for _, pkg := range binary.Packages {
//				for _, call := range project.Noted[[]registration](pkg, registrations) { … }
//			}
//		}
//		return found
//	}
package project

import (
	"cmp"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/manifest"
)

// A Project is the first-party code of a module or a go.work, with the YAML of its repository.
type Project struct {
	Root      string     // the folder below which the manifests lie
	Packages  []*Package // each after those that it imports
	Binaries  []*Binary  // by import path
	Broken    []*Binary  // the binaries with a package that does not compile, which nothing can be said of
	Manifests *manifest.Set
	// Source returns the Go files of any package in the build, also of a dependency, whose bodies and comments no survey sees.
	Source func(importPath string) [][]byte

	derived map[any]any
}

// A Package is a first-party package without its tests.
type Package struct {
	Path, Name, Dir string
	Imports         []string // the import paths in its files, also those of dependencies
	Broken          bool     // it does not compile
	Surveys         map[*analysis.Analyzer]any
}

// A Binary is a main package.
type Binary struct {
	Main     *Package
	Packages []*Package // all that it is made of, each after those that it imports
}

// New returns the project of the given packages, and of those among all that they import.
func New(root string, own []*Package, all map[string]*Package, manifests *manifest.Set) *Project {
	own = slices.SortedFunc(slices.Values(own), func(a, b *Package) int { return cmp.Compare(a.Path, b.Path) })
	p := &Project{Root: root, Packages: withImports(own, all), Manifests: manifests, derived: map[any]any{}}
	for _, pkg := range own {
		if pkg.Name != "main" {
			continue
		}
		binary := &Binary{Main: pkg, Packages: withImports([]*Package{pkg}, all)}
		if slices.ContainsFunc(binary.Packages, func(part *Package) bool { return part.Broken }) {
			p.Broken = append(p.Broken, binary)
		} else {
			p.Binaries = append(p.Binaries, binary)
		}
	}
	return p
}

func withImports(start []*Package, all map[string]*Package) (ordered []*Package) {
	seen := map[*Package]bool{nil: true}
	var visit func(*Package)
	visit = func(pkg *Package) {
		if !seen[pkg] {
			seen[pkg] = true
			for _, path := range pkg.Imports {
				visit(all[path])
			}
			ordered = append(ordered, pkg)
		}
	}
	for _, pkg := range start {
		visit(pkg)
	}
	return ordered
}

// Noted returns the result of a survey in a package. It is zero where the survey has not run.
func Noted[T any](pkg *Package, survey *analysis.Analyzer) T {
	result, _ := pkg.Surveys[survey].(T)
	return result
}

// Shared returns what derive works out of the project, once for all rules that ask for that type.
func Shared[T any](p *Project, derive func(*Project) T) T {
	key := (*T)(nil)
	if _, done := p.derived[key]; !done {
		p.derived[key] = derive(p)
	}
	return p.derived[key].(T)
}

// A Span is a piece of a Go file, in a form that outlives its syntax.
type Span struct {
	_            struct{} `cbor:",toarray"`
	File         string   // as it was parsed, whatever a line directive says
	Start, End   int      // offsets
	Line, Column int      // of Start
}

// SpanOf returns where a node or a comment is.
func SpanOf(fset *token.FileSet, code analysis.Range) Span {
	start := fset.PositionFor(code.Pos(), false)
	return Span{File: start.Filename, Start: start.Offset, End: start.Offset + int(code.End()-code.Pos()), Line: start.Line, Column: start.Column}
}

// Compare orders spans by file and place.
func (s Span) Compare(other Span) int {
	return cmp.Or(cmp.Compare(s.File, other.File), s.Start-other.Start, s.End-other.End)
}
