package load

import (
	"crypto/sha256"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/packages"

	"github.com/ctrlvet/ctrlvet/internal/cache"
	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// A listing is the go command's answer.
type listing struct {
	all, named []*packages.Package
}

// listOnce returns the stored listing if nothing has changed that the go command looks at, and else asks that.
func (p *Program) listOnce() (listing, error) {
	cfg := p.cfg
	if cfg.Cache == nil || p.env.isRedirected() {
		return cfg.list()
	}
	request := cache.KeyOf("listing", p.env, cfg.Dir, cfg.Patterns, cfg.MayBeEmpty, cfg.Context, cfg.Tests, cfg.Tags)
	visited := cache.KeyOf("visited", p.env)
	if p.isWarm = cfg.Cache.Get(visited) != nil; !p.isWarm {
		cfg.Cache.Lasting().Save(visited, true)
	}
	started, tree := time.Now(), p.surveyTree()
	key := cache.KeyOf(request, tree.files)
	stored := cache.Held[*storedListing](cfg.Cache, key)
	if stored == nil && cfg.Cache.Load(key, &stored) {
		cfg.Cache.Hold(key, stored)
	}
	if stored != nil && stored.isDownloaded() {
		return stored.restore(), nil
	}
	found, err := cfg.list()
	if err == nil && p.isSteady(found, tree) && !tree.changedSince(started) {
		cfg.Cache.Save(key, store(found))
	}
	return found, err
}

// isSteady reports whether a listing follows from the tree alone. An error may be a module that is downloaded later.
func (p *Program) isSteady(found listing, t *tree) bool {
	for pkg := range packages.Postorder(found.all) {
		if len(pkg.Errors) > 0 || p.env.isEditable(pkg.Dir) && !t.dirs[pkg.Dir] {
			return false
		}
	}
	return len(found.all) > 0
}

// A tree is the part of the user's folders that the go command may look at.
type tree struct {
	files map[string]cache.Key // as much of each as it reads
	dirs  map[string]bool
}

var otherSources = strings.Fields(".c .cc .cpp .cxx .m .h .hh .hpp .hxx .f .F .for .f90 .s .S .sx .swig .swigcxx .syso")

func (p *Program) surveyTree() *tree {
	t := &tree{files: map[string]cache.Key{}, dirs: map[string]bool{}}
	for _, root := range p.ownRoots() {
		for _, name := range []string{"go.mod", "go.sum", "go.work", "go.work.sum", "vendor/modules.txt"} {
			t.files[filepath.Join(root, name)] = p.hashOf(filepath.Join(root, name))
		}
		_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			path = filepath.Clean(path)
			switch name := filepath.Base(path); {
			case err != nil: // the go command passes over it, or else the listing has an error
			case entry.IsDir() && (t.dirs[path] || path != root && (name == "testdata" || name[0] == '.' || name[0] == '_')):
				return fs.SkipDir
			case entry.IsDir():
				t.dirs[path] = true
			case filepath.Ext(name) == ".go":
				t.files[path] = p.hashOfHeader(path)
			case name == "go.mod" && filepath.Dir(path) != root, slices.Contains(otherSources, filepath.Ext(name)):
				t.files[path] = p.hashOf(path)
			}
			return nil
		})
	}
	for path := range p.cfg.Overlay {
		if filepath.Ext(path) == ".go" {
			t.files[path] = p.hashOfHeader(path)
		}
	}
	if p.env.inWorkspace() {
		t.files[p.env["GOWORK"]] = p.hashOf(p.env["GOWORK"])
	}
	return t
}

// changedSince reports whether the go command may have seen other files than those that were hashed before it ran.
func (t *tree) changedSince(start time.Time) bool {
	const clockTick = 10 * time.Millisecond // by which file systems lag
	return slices.ContainsFunc(slices.Concat(slices.Collect(maps.Keys(t.files)), slices.Collect(maps.Keys(t.dirs))), func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.ModTime().After(start.Add(-clockTick)) && info.ModTime().Before(time.Now())
	})
}

// ownRoots returns the folders of the go.work and the main modules, and those that replace a module for them.
func (p *Program) ownRoots() (roots []string) {
	addReplacements := func(dir string, replacements []*modfile.Replace) {
		for _, r := range replacements {
			if modfile.IsDirectoryPath(r.New.Path) {
				roots = append(roots, paths.Absolute(dir, r.New.Path))
			}
		}
	}
	mains := []string{filepath.Dir(p.env["GOMOD"])}
	if name := p.env["GOWORK"]; p.env.inWorkspace() {
		mains, roots = nil, []string{filepath.Dir(name)}
		content, _ := p.cfg.read(name) // here and below, what is wrong is for the go command to say
		if work, err := modfile.ParseWork(name, content, nil); err == nil {
			addReplacements(filepath.Dir(name), work.Replace)
			for _, use := range work.Use {
				mains = append(mains, paths.Absolute(filepath.Dir(name), use.Path))
			}
		}
	}
	for _, dir := range mains {
		content, _ := p.cfg.read(filepath.Join(dir, "go.mod"))
		if module, err := modfile.Parse("go.mod", content, nil); err == nil {
			addReplacements(dir, module.Replace)
		}
	}
	return append(roots, mains...)
}

// hashOfHeader hashes a Go file up to the end of its imports.
func (p *Program) hashOfHeader(path string) cache.Key {
	src, _ := p.cfg.read(path) // a file that cannot be read gives an error in the listing
	if file, err := parser.ParseFile(token.NewFileSet(), path, src, parser.ImportsOnly|parser.SkipObjectResolution); err == nil {
		src = src[:file.End()-file.FileStart]
	}
	return sha256.Sum256(src)
}
