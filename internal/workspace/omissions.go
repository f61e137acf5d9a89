package workspace

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// omissions returns the code that a reader might take for checked, and that the result neither covers nor blames.
func (w *Workspace) omissions(result *check.Result) []check.Omission {
	blamed := func(file string) bool {
		return slices.ContainsFunc(result.Failures, func(f check.Failure) bool {
			if f.Unlisted {
				return paths.Contains(f.Dir, file)
			}
			return f.Dir == filepath.Dir(file) && !isOutsideBuild(f)
		})
	}
	isOmitted := func(file string) bool {
		return !sortedHas(result.Files, file) && !blamed(file) && !w.request.Excludes(file)
	}
	if len(w.named) > 0 {
		return w.omittedNamedFiles(isOmitted)
	}

	var omissions []check.Omission
	candidates := map[string]bool{}
	for _, file := range result.Files {
		if !candidates[file] {
			for _, sibling := range goFilesIn(filepath.Dir(file)) {
				candidates[sibling] = true
			}
		}
	}
	for _, m := range w.tree.modules {
		if w.isAsked(m, result) {
			for _, file := range m.files {
				candidates[file] = true
			}
		} else if slices.ContainsFunc(m.files, isOmitted) {
			omissions = append(omissions, check.Omission{Path: m.dir, Reason: check.OtherModule})
		}
	}
	code := kubernetesCode{}
	for _, file := range slices.Sorted(maps.Keys(candidates)) {
		if isOmitted(file) && !w.isUnwantedTest(file) && code.isIn(file) {
			omissions = append(omissions, w.outsideBuild(file))
		}
	}
	for _, file := range w.tree.loose {
		if isOmitted(file) && !w.isUnwantedTest(file) && code.isIn(file) {
			omissions = append(omissions, check.Omission{Path: file, Reason: check.NoModule})
		}
	}
	return omissions
}

func (w *Workspace) omittedNamedFiles(isOmitted func(string) bool) []check.Omission {
	omissions := slices.Clone(w.strays)
	for _, file := range w.named {
		if !manifest.IsYAML(file) && isOmitted(file) && !slices.ContainsFunc(w.strays, func(o check.Omission) bool { return o.Path == file }) {
			omission := w.outsideBuild(file)
			omission.Demanded = !w.request.Hook && omission.Reason != check.TestFile
			omissions = append(omissions, omission)
		}
	}
	return omissions
}

// isAsked reports whether the request reaches into a module, which a wildcard does not do for a nested one.
func (w *Workspace) isAsked(m *module, result *check.Result) bool {
	return m.asked || paths.Contains(m.dir, w.request.Dir) ||
		slices.ContainsFunc(m.files, func(file string) bool { return sortedHas(result.Files, file) })
}

func (w *Workspace) isUnwantedTest(file string) bool {
	return !w.request.Tests && strings.HasSuffix(file, "_test.go")
}

// outsideBuild says why the go command leaves a file out of its package.
func (w *Workspace) outsideBuild(name string) check.Omission {
	file := parseImports(name)
	switch {
	case isHiddenName(filepath.Base(name)):
		return check.Omission{Path: name, Reason: check.HiddenFolder}
	case w.isUnwantedTest(name):
		return check.Omission{Path: name, Reason: check.TestFile}
	case slices.Contains(usedImports(file), "C"):
		return check.Omission{Path: name, Reason: check.NeedsCgo, Constraint: buildConstraint(file)}
	case buildConstraint(file) != "":
		return check.Omission{Path: name, Reason: check.Constrained, Constraint: buildConstraint(file)}
	}
	return check.Omission{Path: name, Reason: check.OtherPlatform}
}

// parseImports returns as much of a file's head as can be read.
func parseImports(name string) *ast.File {
	file, _ := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly|parser.ParseComments|parser.SkipObjectResolution)
	if file == nil {
		return new(ast.File)
	}
	return file
}

func buildConstraint(file *ast.File) string {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if expr, err := constraint.Parse(comment.Text); err == nil && comment.Pos() < file.Package {
				return expr.String()
			}
		}
	}
	return ""
}

// usedImports leaves out blank imports, with which a tools.go pins its tools.
func usedImports(file *ast.File) (imports []string) {
	for _, spec := range file.Imports {
		if path, err := strconv.Unquote(spec.Path.Value); err == nil && (spec.Name == nil || spec.Name.Name != "_") {
			imports = append(imports, path)
		}
	}
	return imports
}

// kubernetesCode remembers which folders import Kubernetes.
type kubernetesCode map[string]bool

// isIn reports whether a file that a person wrote imports Kubernetes, or a package of its own module that does.
func (c kubernetesCode) isIn(name string) bool {
	file := parseImports(name)
	return !ast.IsGenerated(file) && slices.ContainsFunc(usedImports(file), func(path string) bool {
		if kube.IsAPI(path) {
			return true
		}
		m := moduleAround(filepath.Dir(name))
		return m != nil && c.isInFolder(folderOf(path, m.dir, []*module{m}))
	})
}

func (c kubernetesCode) isInFolder(dir string) bool {
	if _, known := c[dir]; !known {
		c[dir] = slices.ContainsFunc(goFilesIn(dir), func(name string) bool {
			return !strings.HasSuffix(name, "_test.go") && slices.ContainsFunc(usedImports(parseImports(name)), kube.IsAPI)
		})
	}
	return c[dir]
}
