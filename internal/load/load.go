// Package load type-checks Go packages from source, compiling no dependency.
//
// The named packages and all first-party code get full syntax and types. Of
// other packages only the declarations are read, and a package that those do
// not mention is never opened.
package load

import (
	"cmp"
	"context"
	"go/token"
	"go/types"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/tools/go/packages"

	"github.com/ctrlvet/ctrlvet/internal/cache"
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
	// Cache, if set, keeps the import graph and the types of imports between runs.
	Cache *cache.Store
	// MaxAlone takes the place of the default bound on the units that read export data, unless it is zero.
	MaxAlone int
	// Cancel, if set, ends the work early. The units that are left are then not visited.
	Cancel context.Context
}

func (cfg Config) context() context.Context {
	if cfg.Cancel == nil {
		return context.Background()
	}
	return cfg.Cancel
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
	// Imported says that another package of the program imports it.
	Imported bool
	// Key is a hash of its files and of the types of its imports, if there is a cache.
	Key cache.Key
	// API is a hash of its declarations, once it is loaded with a cache.
	API cache.Key
	// FirstParty is false for a named package of a dependency, which is not the user's to edit.
	FirstParty bool
	// Sources holds the bytes that Syntax was parsed from, by file name.
	Sources map[string][]byte
	// Missing lists the imports that the go command could not find.
	Missing []MissingImport

	program *Program
	node    *node
	below   map[*node]bool // nil until it is needed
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
	return program.load(Visitor{Visit: func(*Unit) {}}), nil
}

// A Program is an import graph whose source has not been read yet.
type Program struct {
	cfg        Config
	env        goEnv
	envKey     cache.Key
	isWarm     bool // an earlier run has filled the cache for this code
	roots      []*node
	context    []*node
	variants   map[string][]*node // by import path
	moduleDirs []string
	fset       *token.FileSet
	sizes      types.Sizes
	cpus       chan struct{}
	keepSyntax bool
	visitor    Visitor
	cgoImports func() (map[string]*node, error)
	loadings   atomic.Int64 // of units
	hashes     sync.Map     // of the user's files, by name
}

// A node is a package of the graph.
type node struct {
	listed    *packages.Package
	imports   map[string]*node
	root      bool
	full      bool  // it becomes a Unit
	aboveFull bool  // it is full, or leads to a node that is
	imported  bool  // by some package
	asked     bool  // it is a root, or one imports it
	twin      bool  // a root with test files stands for it
	plain     *node // for a root with test files, a spare root without them

	visited  sync.Once
	unit     *Unit
	recalled bool
	digest   cache.Key // of all that its types depend on

	typed  sync.Once
	result *types.Package // from source, like that of its imports
	// flaw explains why some types of this package may be invalid. It is the
	// first error here or in a dependency.
	flaw    string
	written sync.Once // its export data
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

// A Visitor gets the units of a program, concurrently, but each only when it is done with those below.
type Visitor struct {
	// Recall, if set, gets a unit first, with its sources and key but no syntax. If it sets
	// the unit's API to what that was in an earlier run, and returns true, the unit is not loaded.
	Recall func(*Unit) bool
	// Visit gets the loaded unit. Its syntax is released afterwards, so memory holds a few packages at a time.
	Visit func(*Unit)
}

// Visit loads the program, once. It fails only if it was cancelled.
func (p *Program) Visit(visitor Visitor) error {
	p.load(visitor)
	return p.cfg.context().Err()
}

func (p *Program) load(visitor Visitor) []*packages.Package {
	p.visitor = visitor
	p.cgoImports = sync.OnceValues(p.loadCgoImports)
	p.cpus = make(chan struct{}, runtime.GOMAXPROCS(0))
	results := make([][]*packages.Package, len(p.roots))
	var wg sync.WaitGroup
	for i, root := range p.roots {
		wg.Go(func() {
			p.visit(root)
			results[i] = append(results[i], root.unit.Package)
			if root.unit.IllTyped && root.plain != nil {
				// A broken test file must not hide the findings of the code under test.
				p.visit(root.plain)
				if !root.plain.unit.IllTyped {
					results[i] = append(results[i], root.plain.unit.Package)
				}
			}
		})
	}
	wg.Go(func() { p.visit(p.context...) })
	wg.Wait()
	return slices.Concat(results...)
}

// visit returns when the visitor is done with the units at and below the nodes.
func (p *Program) visit(nodes ...*node) {
	var wg sync.WaitGroup
	for _, n := range nodes {
		if !n.aboveFull {
			continue
		}
		wg.Go(func() {
			n.visited.Do(func() {
				if n.full {
					p.visitUnit(n)
				} else if p.visit(slices.Collect(maps.Values(n.imports))...); p.cfg.Cache != nil {
					n.digest = n.digestOf(p.describeDependency(n))
				}
			})
		})
	}
	wg.Wait()
}

// require returns when the nodes have their results.
func (p *Program) require(nodes ...*node) {
	var wg sync.WaitGroup
	for _, n := range nodes {
		wg.Go(func() {
			n.typed.Do(func() {
				if p.visit(n); n.result == nil && !p.isCancelled() {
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

func (p *Program) isCancelled() bool { return p.cfg.context().Err() != nil }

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
