// Package load type-checks Go packages from source, compiling no dependency.
//
// The named packages and all first-party code get full syntax and types. Of
// other packages only the declarations are read, and a package that those do
// not mention is never opened.
package load

import (
	"cmp"
	"go/token"
	"go/types"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/tools/go/packages"
)

// Config says what to load.
type Config struct {
	Dir      string   // where the go command runs; empty means the current directory
	Patterns []string // as for "go list"
	Tests    bool
	Tags     string            // comma-separated build tags
	Overlay  map[string][]byte // replaces the contents of files, by absolute path
	// Alone loads the module as if no go.work lay above it.
	Alone bool
	// MayBeEmpty lists those of the patterns that need not match a package.
	MayBeEmpty []string
	// Context has patterns for the rest of the project, which is loaded too, but without tests and not as roots.
	Context []string
}

// A Unit is a named or first-party package with full syntax and types. Its
// Imports hold only packages of that kind. It is IllTyped if it has Errors.
type Unit struct {
	*packages.Package
	// Root says that the patterns name the package. As in go vet, a package
	// with test files is a root only in the variant that includes them.
	Root bool
	// Context says that it is loaded only because of [Config.Context].
	Context bool
	// Primary is set for the variant that stands for a package, not for its external tests or its copies in others' tests.
	Primary bool
	// FirstParty is false for a named package of a dependency, which is not the user's to edit.
	FirstParty bool
	// Sources holds the bytes that Syntax was parsed from, by file name.
	Sources map[string][]byte
	// Missing lists the imports that the go command could not find.
	Missing []MissingImport

	program *Program
	node    *node
}

// A MissingImport is an import path and the go command's complaint about it.
type MissingImport struct{ Path, Reason string }

// Packages returns the roots, ready for checker.Analyze. See [Unit].
func Packages(cfg Config) ([]*packages.Package, error) {
	program, err := List(cfg)
	if err != nil {
		return nil, err
	}
	program.keepSyntax = true
	return program.load(func(*Unit) {}), nil
}

// A Program is an import graph whose source has not been read yet.
type Program struct {
	cfg        Config
	roots      []*node
	context    []*node
	fset       *token.FileSet
	sizes      types.Sizes
	cpus       chan struct{}
	keepSyntax bool
	moduleDirs []string
	visit      func(*Unit)
	cgoImports func() (map[string]*node, error)
}

// A node is a package of the graph.
type node struct {
	listed  *packages.Package
	imports map[string]*node
	root    bool
	full    bool  // it becomes a Unit
	asked   bool  // it is a root, or one imports it
	twin    bool  // a root with test files stands for it
	plain   *node // for a root with test files, a spare root without them

	once   sync.Once
	result *packages.Package
	// flaw explains why some types of this package may be invalid. It is the
	// first error here or in a dependency.
	flaw string
}

// Folders counts the named packages as people do: a package and its tests are one.
func (p *Program) Folders() int {
	dirs := map[string]bool{}
	for _, root := range p.roots {
		dirs[root.listed.Dir] = true
	}
	return len(dirs)
}

// ModuleDirs returns the folders of the modules that have first-party code in the program.
func (p *Program) ModuleDirs() []string { return p.moduleDirs }

// Visit loads the program, once. It calls visit for each unit, concurrently,
// but only when the calls for its dependencies have returned. The unit's syntax
// is released afterwards, so memory holds a few packages at a time.
func (p *Program) Visit(visit func(*Unit)) { p.load(visit) }

func (p *Program) load(visit func(*Unit)) []*packages.Package {
	p.visit = visit
	p.cgoImports = sync.OnceValues(p.loadCgoImports)
	p.cpus = make(chan struct{}, runtime.GOMAXPROCS(0))
	results := make([][]*packages.Package, len(p.roots))
	var wg sync.WaitGroup
	for i, root := range p.roots {
		wg.Go(func() {
			p.require(root)
			results[i] = append(results[i], root.result)
			if root.result.IllTyped && root.plain != nil {
				// A broken test file must not hide the findings of the code under test.
				p.require(root.plain)
				if !root.plain.result.IllTyped {
					results[i] = append(results[i], root.plain.result)
				}
			}
		})
	}
	wg.Go(func() { p.require(p.context...) })
	wg.Wait()
	return slices.Concat(results...)
}

// require returns when the nodes have their results.
func (p *Program) require(nodes ...*node) {
	var wg sync.WaitGroup
	for _, n := range nodes {
		wg.Go(func() {
			n.once.Do(func() {
				if n.full {
					p.loadUnit(n)
				} else {
					p.loadDeclarations(n)
				}
			})
		})
	}
	wg.Wait()
}

// requireImports loads imports of n, and passes the first of their flaws on to it.
func (p *Program) requireImports(n *node, imports []*node) {
	slices.SortFunc(imports, func(a, b *node) int { return cmp.Compare(a.listed.ID, b.listed.ID) })
	imports = slices.Compact(imports)
	p.require(imports...)
	for _, imported := range imports {
		n.flaw = cmp.Or(n.flaw, imported.flaw)
	}
}

// compute runs work when a processor is free.
func (p *Program) compute(work func()) {
	p.cpus <- struct{}{}
	defer func() { <-p.cpus }()
	work()
}

// idle gives the caller's processor to others while it waits for their work.
func (p *Program) idle(wait func()) {
	<-p.cpus
	defer func() { p.cpus <- struct{}{} }()
	wait()
}

// ReadFile returns a file from the overlay, or else from disk.
func (p *Program) ReadFile(name string) ([]byte, error) {
	if src, ok := p.cfg.Overlay[name]; ok {
		return src, nil
	}
	return os.ReadFile(name)
}
