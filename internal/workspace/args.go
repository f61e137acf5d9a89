package workspace

import (
	"errors"
	"fmt"
	gobuild "go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/load"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// splitArgs returns the files sorted, with absolute paths.
func splitArgs(dir string, args []string) (patterns, files []string, err error) {
	for _, arg := range args {
		path := paths.Absolute(dir, arg)
		switch info, err := os.Stat(path); {
		case strings.TrimSpace(arg) == "": // the go command would take it for "."
			return nil, nil, errors.New("an argument is empty; name a package or a file, or give no argument to check every module")
		case !strings.HasSuffix(arg, ".go") && !manifest.IsYAML(arg), err == nil && info.IsDir():
			patterns = append(patterns, arg)
		case err != nil:
			return nil, nil, err
		default:
			files = append(files, path)
		}
	}
	if len(files) > 0 && len(patterns) > 0 {
		return nil, nil, errors.New("name either packages or files, not both")
	}
	slices.Sort(files)
	return patterns, slices.Compact(files), nil
}

func (w *Workspace) addEveryModule() error {
	dir := w.request.Dir
	w.tree.add(dir)
	w.failures = w.tree.unreadable
	if len(w.tree.modules) == 0 {
		return fmt.Errorf("no go.mod in %s, above it or below it; run ctrlvet in a checkout of Go code, or name one with -C", dir)
	}
	for _, m := range w.tree.modules {
		// A go.mod with no code only fences off a folder, and may well be invalid.
		if len(m.files) == 0 && len(w.tree.modules) > 1 || w.excludesAll(m.files) {
			continue
		}
		b, err := w.buildFor(m, dir)
		if err != nil {
			return err
		}
		b.addModule(m, deeper(m.dir, dir))
	}
	return nil
}

func (w *Workspace) addFiles(files []string) error {
	w.named = files
	modules := map[string]*module{}
	if err := w.addManifests(slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !manifest.IsYAML(file) })); err != nil {
		return err
	}
	for _, file := range slices.DeleteFunc(slices.Clone(files), func(file string) bool { return w.request.Excludes(file) || manifest.IsYAML(file) }) {
		dir := filepath.Dir(file)
		m, known := modules[dir]
		if !known {
			m = moduleAround(dir)
			modules[dir] = m
		}
		switch {
		case m == nil && w.request.Hook:
			w.strays = append(w.strays, check.Omission{Path: file, Reason: check.NoModule})
		case m == nil:
			w.failures = append(w.failures, unloadable(file, errors.New("there is no go.mod in its folder or above it")))
		case w.request.Hook && m.hides(w.request.Dir, dir):
			w.strays = append(w.strays, check.Omission{Path: file, Reason: check.HiddenFolder})
		case !known:
			b, err := w.buildFor(m, "")
			if err != nil {
				return err
			}
			b.Patterns = append(b.Patterns, dir)
		}
	}
	return nil
}

// buildFor returns the build that takes the packages of a module. The modules of a
// go.work share one, so that their dependencies are read once. It runs no higher than
// start, if that is given, because no wildcard leads down into a folder such as testdata.
func (w *Workspace) buildFor(m *module, start string) (*build, error) {
	dir := deeper(m.dir, start)
	tags, err := w.request.Tags(dir)
	if err != nil {
		return nil, err
	}
	cfg := load.Config{Dir: dir, Tests: w.request.Tests, Tags: tags}
	if work := workAround(dir); work != nil && !work.uses(m) {
		cfg.Alone = true
	} else if work != nil && paths.Contains(work.dir, m.dir) {
		cfg.Dir = deeper(work.dir, start)
	}
	for _, b := range w.builds {
		if b.Dir == cfg.Dir && b.Tags == cfg.Tags && b.Alone == cfg.Alone {
			return b, nil
		}
	}
	w.builds = append(w.builds, &build{Config: cfg})
	return w.builds[len(w.builds)-1], nil
}

// addPatterns leaves their meaning to the go command, but for a wildcard above the modules of a go.work.
func (w *Workspace) addPatterns(patterns []string) error {
	dir := w.request.Dir
	tags, err := w.request.Tags(dir)
	if err != nil {
		return err
	}
	b := &build{Config: load.Config{Dir: dir, Tests: w.request.Tests, Tags: tags}}
	w.builds = []*build{b}
	home, work := moduleAround(dir), workAround(dir)
	mains := work.modules()
	if home != nil {
		mains = append(mains, home)
	}
	for _, pattern := range patterns {
		prefix, isWildcard := strings.CutSuffix(filepath.ToSlash(pattern), "/...")
		root := folderOf(prefix, dir, mains)
		if root == "" && lacksDot(prefix, dir) {
			return fmt.Errorf("%s is read as an import path; for the folder, write ./%[1]s", pattern)
		}
		var members []*module
		if isWildcard && root != "" {
			w.tree.add(root)
			members = w.membersBelow(root, work)
		}
		if len(members) == 0 || work.uses(moduleAround(root)) {
			b.Patterns = append(b.Patterns, pattern)
			continue
		}
		for _, m := range members {
			b.addModule(m, m.dir)
		}
	}
	if home == nil && work == nil && len(w.tree.modules) > 0 {
		return fmt.Errorf("no go.mod in %s or any directory above it; run ctrlvet with no arguments to check the modules below it, or name one with -C", dir)
	}
	b.Patterns = slices.Compact(slices.Sorted(slices.Values(b.Patterns)))
	return nil
}

// membersBelow returns the modules of the go.work that have code below root.
func (w *Workspace) membersBelow(root string, work *workFile) (members []*module) {
	for _, m := range w.tree.modules {
		if len(m.files) > 0 && paths.Contains(root, m.dir) && work.uses(m) {
			members = append(members, m)
		}
	}
	return members
}

// addModule adds whatever packages a module has at or below root.
func (b *build) addModule(m *module, root string) {
	m.asked = true
	pattern := wildcard(b.Dir, root)
	b.Patterns, b.MayBeEmpty = append(b.Patterns, pattern), append(b.MayBeEmpty, pattern)
}

// folderOf returns the folder that a path or an import path of a main module names, or "".
func folderOf(path, dir string, mains []*module) (folder string) {
	if gobuild.IsLocalImport(path) || filepath.IsAbs(path) {
		return paths.Absolute(dir, path)
	}
	longest := 0
	for _, m := range mains {
		if rest, ok := strings.CutPrefix(path+"/", m.path+"/"); ok && len(m.path) > longest {
			folder, longest = filepath.Join(m.dir, rest), len(m.path)
		}
	}
	return folder
}

// lacksDot reports whether a folder is meant where the go command would look in
// the standard library, which has an "internal/..." and a "cmd/..." of its own.
func lacksDot(path, dir string) bool {
	first, _, _ := strings.Cut(path, "/")
	info, err := os.Stat(filepath.Join(dir, path))
	return err == nil && info.IsDir() && !strings.Contains(first, ".") && !slices.Contains([]string{"all", "std", "tool", "work"}, path)
}

// wildcard returns the pattern that, in dir, matches the packages below root.
func wildcard(dir, root string) string {
	switch path := paths.Relative(dir, root); {
	case path == ".":
		return "./..."
	case filepath.IsAbs(path):
		return filepath.Join(path, "...")
	default:
		return "./" + filepath.ToSlash(path) + "/..."
	}
}

// deeper returns inner if it lies below dir, and dir otherwise.
func deeper(dir, inner string) string {
	if paths.Contains(dir, inner) {
		return inner
	}
	return dir
}
