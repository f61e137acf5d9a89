package load

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/ctrlvet/ctrlvet/internal/firstparty"
	"github.com/ctrlvet/ctrlvet/internal/interrupt"
)

// Asking for compiled files or sizes would make go list hash every source file and run cgo.
const metadata = packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps |
	packages.NeedModule | packages.NeedForTest

// List returns the import graph.
func List(cfg Config) (*Program, error) {
	env, err := cfg.readGoEnv()
	if err != nil {
		return nil, err
	}
	p := &Program{cfg: cfg, env: env, fset: token.NewFileSet(), sizes: types.SizesFor("gc", env["GOARCH"]), variants: map[string][]*node{}}
	p.envKey = env.toolchainKey()
	found, err := p.listOnce()
	if err != nil {
		return nil, err
	}
	nodes := link(found.all)
	p.chooseRoots(found.named, nodes)
	for _, pkg := range found.all {
		if n := nodes[pkg.ID]; n.full && !n.root && !n.twin && pkg.ForTest == "" && !isTestMain(pkg) {
			p.context = append(p.context, n)
		}
	}
	for pkg := range packages.Postorder(found.all) {
		p.prepare(nodes[pkg.ID])
	}
	return p, nil
}

// prepare notes what the graph says about a node. Its imports come first.
func (p *Program) prepare(n *node) {
	n.aboveFull = n.full
	for _, imported := range n.imports {
		n.aboveFull = n.aboveFull || imported.aboveFull
		imported.imported = imported.imported || !isTestMain(n.listed)
	}
	p.variants[n.listed.PkgPath] = append(p.variants[n.listed.PkgPath], n)
	if !n.aboveFull && p.cfg.Cache != nil {
		n.digest = n.digestOf(p.describeDependency(n))
	}
	if isFirstParty(n.listed) && !slices.Contains(p.moduleDirs, n.listed.Module.Dir) {
		p.moduleDirs = append(p.moduleDirs, n.listed.Module.Dir)
	}
}

// list asks the go command.
func (cfg Config) list() (found listing, err error) {
	if found.all, err = cfg.listMatches(cfg.query(metadata), slices.Concat(cfg.Patterns, cfg.Context)...); err != nil {
		return found, err
	}
	// Among other patterns, a misspelt wildcard would match nothing and pass for clean.
	for _, pattern := range cfg.Patterns {
		if len(cfg.Patterns) > 1 && strings.Contains(pattern, "...") && cfg.mustMatch(pattern) {
			query := cfg.query(packages.NeedName)
			query.Tests = false
			if _, err := cfg.listMatches(query, pattern); err != nil {
				return found, err
			}
		}
	}
	found.named, err = cfg.named(found.all)
	return found, err
}

// named returns those of the listed packages that match the patterns, and not only the context.
func (cfg Config) named(listed []*packages.Package) ([]*packages.Package, error) {
	if len(cfg.Context) == 0 {
		return listed, nil
	} else if len(cfg.Patterns) == 0 {
		return nil, nil
	}
	query := cfg.query(packages.NeedName)
	query.Tests = false
	matches, err := cfg.listMatches(query, cfg.Patterns...)
	isNamed := map[string]bool{}
	for _, pkg := range matches {
		isNamed[pkg.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(listed), func(pkg *packages.Package) bool { return !isNamed[cmp.Or(pkg.ForTest, pkg.ID)] }), err
}

func (cfg Config) mustMatch(pattern string) bool {
	return !slices.Contains(cfg.MayBeEmpty, pattern) && slices.Contains(cfg.Patterns, pattern)
}

func (cfg Config) listMatches(query *packages.Config, patterns ...string) ([]*packages.Package, error) {
	listed, err := runQuery(query, patterns...)
	if err != nil {
		if _, complaint, ok := strings.Cut(err.Error(), "stderr: "); ok {
			return nil, errors.New(strings.TrimSpace(complaint))
		}
		return nil, err
	}
	if len(listed) == 0 && slices.ContainsFunc(patterns, cfg.mustMatch) {
		return nil, fmt.Errorf("no package matches %s", strings.Join(patterns, " "))
	}
	return listed, nil
}

func runQuery(query *packages.Config, patterns ...string) ([]*packages.Package, error) {
	if len(query.Overlay) > 0 { // it goes to the go command in temporary files
		defer interrupt.Hold()()
	}
	return packages.Load(query, patterns...)
}

func (cfg Config) query(mode packages.LoadMode) *packages.Config {
	query := &packages.Config{Context: cfg.context(), Mode: mode, Dir: cfg.Dir, Tests: cfg.Tests, Overlay: cfg.Overlay}
	// The go command's index of packages doubles the time of a first run, and later misses an edit that keeps a file's size and time.
	// Its heap is small, and a tenth of its time would go to collecting it. The user's own settings come last, and win.
	query.Env = slices.Concat([]string{"GOGC=400"}, cfg.environ(), []string{"GODEBUG=goindex=0," + os.Getenv("GODEBUG")})
	if cfg.Tags != "" { // an empty flag would override the tags in GOFLAGS
		query.BuildFlags = []string{"-tags=" + cfg.Tags}
	}
	return query
}

// link builds the graph below the listed packages, and returns its nodes by ID.
func link(listed []*packages.Package) map[string]*node {
	nodes := map[string]*node{}
	for pkg := range packages.Postorder(listed) {
		n := &node{listed: pkg, imports: make(map[string]*node, len(pkg.Imports)), full: isFirstParty(pkg)}
		for path, imported := range pkg.Imports {
			n.imports[path] = nodes[imported.ID]
		}
		nodes[pkg.ID] = n
	}
	return nodes
}

func (p *Program) chooseRoots(listed []*packages.Package, nodes map[string]*node) {
	for _, pkg := range listed {
		withTests := nodes[pkg.ID+" ["+pkg.ID+".test]"]
		switch n := nodes[pkg.ID]; {
		case isTestMain(pkg), pkg.ID == "unsafe":
		case withTests != nil:
			n.twin, withTests.plain = true, &node{listed: pkg, imports: n.imports, root: true, full: true, aboveFull: true, asked: true}
		default:
			n.root, n.full = true, true
			n.ask()
			p.roots = append(p.roots, n)
		}
	}
}

func (n *node) ask() {
	if !n.asked {
		n.asked = true
		for _, imported := range n.imports {
			imported.ask()
		}
	}
}

// isTestMain reports whether pkg is the main package that go test generates.
func isTestMain(pkg *packages.Package) bool {
	return pkg.Name == "main" && strings.HasSuffix(pkg.ID, ".test") &&
		(len(pkg.GoFiles) == 0 || filepath.Ext(pkg.GoFiles[0]) != ".go")
}

func isFirstParty(pkg *packages.Package) bool {
	return pkg.Module != nil && len(pkg.GoFiles) > 0 && firstparty.Is(firstparty.Package{
		ImportPath: pkg.PkgPath, Dir: pkg.Dir, ModulePath: pkg.Module.Path, ModuleVersion: pkg.Module.Version,
	})
}
