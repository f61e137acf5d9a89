package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// A module is a folder with a go.mod.
type module struct {
	dir, path string
	ignored   []string // the paths of its ignore directives
	files     []string // those of its Go files that a tree has met
	asked     bool     // a build takes all of those
}

// moduleAround returns the module that holds a folder, or nil.
func moduleAround(dir string) *module { return moduleAt(paths.Enclosing(dir, "go.mod")) }

// moduleAt returns nil if the folder has no go.mod. What is wrong with one is for the go command to say.
func moduleAt(dir string) *module {
	name := filepath.Join(dir, "go.mod")
	if info, err := os.Stat(name); err != nil || info.IsDir() {
		return nil
	}
	content, _ := os.ReadFile(name)
	m := &module{dir: dir, path: modfile.ModulePath(content)}
	if file, err := modfile.ParseLax(name, content, nil); err == nil {
		for _, directive := range file.Ignore {
			m.ignored = append(m.ignored, directive.Path)
		}
	}
	return m
}

// passesOver reports whether "./..." leaves out a folder for its name, or for an ignore directive. m may be nil.
func (m *module) passesOver(dir string) bool {
	if name := filepath.Base(dir); name == "vendor" || name == "testdata" || isHiddenName(name) {
		return true
	}
	return m != nil && slices.ContainsFunc(m.ignored, func(ignored string) bool {
		path := "./" + filepath.ToSlash(paths.Relative(m.dir, dir))
		ignored = strings.TrimSuffix(ignored, "/")
		return path == ignored || strings.HasSuffix(path, "/"+ignored)
	})
}

// hides reports whether a walk from start, or else from the top of the module, passes over a folder of the module.
func (m *module) hides(start, dir string) bool {
	if !paths.Contains(start, dir) {
		start = m.dir
	}
	for ; dir != start; dir = filepath.Dir(dir) {
		if moduleAround(filepath.Dir(dir)).passesOver(dir) {
			return true
		}
	}
	return false
}

func isHiddenName(name string) bool { return name[0] == '_' || name[0] == '.' }

// A workFile is a go.work. The nil one uses no module.
type workFile struct {
	dir  string
	used []string // absolute
}

// workAround returns the go.work that the go command heeds in a folder. It returns nil
// if there is none, or if it is faulty, which is for the go command to say.
func workAround(dir string) *workFile {
	name := os.Getenv("GOWORK")
	switch name {
	case "off":
		return nil
	case "", "auto":
		name = filepath.Join(paths.Enclosing(dir, "go.work"), "go.work")
	}
	content, err := os.ReadFile(name)
	if err != nil {
		return nil
	}
	file, err := modfile.ParseWork(name, content, nil)
	if err != nil {
		return nil
	}
	work := &workFile{dir: filepath.Dir(name)}
	for _, use := range file.Use {
		work.used = append(work.used, paths.Absolute(work.dir, use.Path))
	}
	return work
}

func (w *workFile) uses(m *module) bool {
	return w != nil && m != nil && slices.Contains(w.used, m.dir)
}

func (w *workFile) modules() (modules []*module) {
	if w == nil {
		return nil
	}
	for _, dir := range w.used {
		if m := moduleAt(dir); m != nil {
			modules = append(modules, m)
		}
	}
	return modules
}
