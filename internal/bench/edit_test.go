//go:build unix

package bench

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"golang.org/x/tools/go/packages"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// An editedModule is a copy of a module, with a place to edit: the first function of the package that most others import.
type editedModule struct {
	b             *testing.B
	dir, file     string
	before, after string // the file's text around the start of that function's body
	edits         int
}

func newEditedModule(b *testing.B, original string) *editedModule {
	m := &editedModule{b: b, dir: b.TempDir()}
	if err := os.CopyFS(m.dir, os.DirFS(original)); err != nil {
		b.Fatal(err)
	}
	own, err := packages.Load(&packages.Config{Dir: m.dir, Mode: packages.NeedName | packages.NeedFiles | packages.NeedImports}, "./...")
	if err != nil {
		b.Fatal(err)
	}
	importers := map[string]int{}
	for _, pkg := range own {
		for path := range maps.Keys(pkg.Imports) {
			importers[path]++
		}
	}
	slices.SortStableFunc(own, func(p, q *packages.Package) int { return importers[q.PkgPath] - importers[p.PkgPath] })
	for _, pkg := range own {
		if slices.ContainsFunc(pkg.GoFiles, m.findBody) {
			b.Logf("editing %s, whose package %d of %d import", m.file[len(m.dir)+1:], importers[pkg.PkgPath], len(own))
			return m
		}
	}
	b.Fatal("no function to edit")
	return nil
}

func (m *editedModule) findBody(name string) bool {
	text := testmodule.Read(m.b, name)
	file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments)
	if err != nil || ast.IsGenerated(file) {
		return false
	}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil {
			start := fn.Body.Lbrace - file.FileStart + 1
			m.file, m.before, m.after = name, text[:start], text[start:]
			return true
		}
	}
	return false
}

// next returns a text that no tool has seen. All that follows the edit moves to another line.
func (m *editedModule) next() string {
	m.edits++
	return fmt.Sprintf("%s%sprintln(%d)\n%s", m.before, "\n\n\n\n\n\n\n"[m.edits%7:], time.Now().UnixNano(), m.after)
}

func (m *editedModule) save() { testmodule.Write(m.b, m.file, m.next()) }
