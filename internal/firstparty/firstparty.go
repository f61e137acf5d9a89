// Package firstparty tells the user's own code from its dependencies.
//
// Only first-party functions are summarised. Every driver must draw that line
// in the same place or their findings would differ, so the test uses only what
// go vet, the most sparing of them, passes to an analyzer.
package firstparty

import (
	"path/filepath"
	"strings"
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
