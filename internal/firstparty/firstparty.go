// Package firstparty tells the user's own code from its dependencies.
//
// Only first-party functions are summarised. Every driver must draw that line
// in the same place or their findings would differ, so the test uses only what
// go vet, the most sparing of them, passes to an analyzer.
package firstparty

import (
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// Package identifies a package and the module that provides it.
type Package struct {
	ImportPath    string
	Dir           string
	ModulePath    string // empty for the standard library
	ModuleVersion string // empty for a main or workspace module
}

// Is reports whether p belongs to a main module, a workspace module or a
// module replaced by a local folder.
func Is(p Package) bool {
	switch dir := filepath.ToSlash(p.Dir); {
	case p.ModulePath == "" || p.ModulePath == "std" || p.ModulePath == "cmd":
		return false
	case p.ModuleVersion == "":
		return true
	default:
		// go vet hides replacements, but the module cache names its folders path@version.
		return !strings.Contains(dir, "@v") && !strings.HasSuffix(dir, "/vendor/"+p.ImportPath)
	}
}

// IsChecked reports whether the package of the pass is the user's own.
func IsChecked(pass *analysis.Pass) bool {
	if pass.Module == nil || len(pass.Files) == 0 {
		return false
	}
	// Position follows the line directives of cgo's output back to the package's folder.
	file := pass.Fset.Position(pass.Files[0].Package).Filename
	return Is(Package{
		ImportPath: pass.Pkg.Path(), Dir: filepath.Dir(file), ModulePath: pass.Module.Path, ModuleVersion: pass.Module.Version,
	})
}
