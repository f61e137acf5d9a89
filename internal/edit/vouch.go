package edit

import (
	"go/token"
	"go/types"
	"path"
)

// Vouch spells a member of a package that the caller knows to exist, though the driver may not show it to this package.
// In that case the fix is checked against what declare returns.
func (e *Editor) Vouch(pos token.Pos, importPath, name string, declare func(*types.Package) types.Object) string {
	qualifier := path.Base(importPath)
	if apiVersion.MatchString(qualifier) {
		qualifier = path.Base(path.Dir(importPath)) + qualifier
	}
	if importPath != e.pass.Pkg.Path() {
		if pkg := e.packageAt(importPath); pkg == e.standIns[importPath] {
			pkg.Scope().Insert(declare(pkg))
		}
	}
	return e.Import(pos, importPath, qualifier) + name
}
