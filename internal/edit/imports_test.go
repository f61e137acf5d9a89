package edit_test

import (
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/edit"
)

var quoted = regexp.MustCompile(`"[^"]+"`)

// importing returns a file with the given imports, where | ends a line, and with body in a function.
// It uses each import outside that function, unless the import is called old or older.
func importing(imports, body string) string {
	source := "package p\n" + strings.ReplaceAll(imports, "|", "\n") + "\nfunc f() {\n\t" + body + "\n}\n"
	for _, literal := range quoted.FindAllString(imports, -1) {
		if name := path.Base(strings.Trim(literal, `"`)); !strings.HasPrefix(name, "old") && !strings.HasPrefix(name, "new") {
			source += "\nvar _ " + name + ".T\n"
		}
	}
	return source
}

func TestAddImport(t *testing.T) {
	for name, c := range map[string]struct{ path, before, after string }{
		"first import":          {"a.io/new1", "", `|import "a.io/new1"|`},
		"after a single import": {"a.io/new1", `|import "fmt" // why|`, `|import "fmt" // why|import "a.io/new1"|`},
		"block on one line":     {"a.io/new1", `|import ("fmt"; "os")|`, `|import ("fmt"; "os")|import "a.io/new1"|`},
		"sorted, above a comment": {
			"a.io/new1", "|import (|\t\"a.io/a\"|\t// why|\t\"a.io/z\"|)|", "|import (|\t\"a.io/a\"|\t\"a.io/new1\"|\t// why|\t\"a.io/z\"|)|",
		},
		"group of the closest path": {
			"k8s.io/new1", "|import (|\t\"fmt\"||\t\"notk8s.io/a\"||\t\"sigs.k8s.io/b\"|)|", "|import (|\t\"fmt\"||\t\"notk8s.io/a\"||\t\"k8s.io/new1\"|\t\"sigs.k8s.io/b\"|)|",
		},
		"new group below the standard library": {"a.io/new1", "|import (|\t\"fmt\" // why|)|", "|import (|\t\"fmt\" // why||\t\"a.io/new1\"|)|"},
		"new group for the standard library":   {"new1", "|import (|\t\"a.io/a\"|)|", "|import (|\t\"new1\"||\t\"a.io/a\"|)|"},
	} {
		t.Run(name, func(t *testing.T) {
			f := compile(t, importing(c.before, "print()"))
			e, stmt := f.editor(), f.stmt("print")
			e.Replace(stmt, e.Import(stmt.Pos(), c.path)+"F()")
			f.expect(importing(c.after, "new1.F()"), e)
		})
	}
}

func TestImportFollowsUse(t *testing.T) {
	for text, imported := range map[string]bool{
		"_ = func(...new1.T) {}": true, `print("new1.F")`: false, "print() // see new1.F": false, "_ = struct{ new1 struct{ x int } }{}.new1.x": false,
	} {
		f := compile(t, importing("", "print()"))
		e, stmt := f.editor(), f.stmt("print")
		e.Import(stmt.Pos(), "a.io/new1")
		e.Replace(stmt, text)
		f.expect(importing(map[bool]string{true: `|import "a.io/new1"|`}[imported], text), e)
	}
}

func TestRemoveImport(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"single imports":        {`|import "old"||import "fmt"||import "older"|`, `|import "fmt"|`},
		"whole block":           {"|import (|\t\"old\"|\t\"older\"|)|", ""},
		"two groups at the end": {"|import (|\t\"fmt\"||\t\"old\" // why||\t\"older\"|)|", "|import (|\t\"fmt\"|)|"},
		"on one line":           {`|import ("old"; "fmt"; "older")|`, `|import ( "fmt"; )|`},
	} {
		t.Run(name, func(t *testing.T) {
			f := compile(t, importing(c.before, "print(old.F, older.F)"))
			e := f.editor()
			e.Replace(f.stmt("print"), "// not old.F")
			f.expect(importing(c.after, "// not old.F"), e)
		})
	}
}

func TestImportInUseStays(t *testing.T) {
	const imports = "|import (|\t\"old\"|\t\"older\"|)|"
	f := compile(t, importing(imports, "print(old.F, older.F); old.F()"))
	e := f.editor()
	e.Replace(f.stmt("print"), "older.F()")
	f.expect(importing(imports, "older.F(); old.F()"), e)
}

func TestFixesShareImports(t *testing.T) {
	f := compile(t, importing("|import (|\t\"fmt\"|)|", "print(); println()"))
	replace := func(prefix string, paths ...string) *edit.Editor {
		e, stmt := f.editor(), f.stmt(prefix)
		var calls []string
		for _, p := range paths {
			calls = append(calls, e.Import(stmt.Pos(), p)+"F()")
		}
		e.Replace(stmt, strings.Join(calls, "; "))
		return e
	}
	f.expect(importing("|import (|\t\"fmt\"||\t\"a.io/new1\"|\t\"a.io/new2\"|)|", "new1.F(); new1.F(); new2.F()"),
		replace("print()", "a.io/new1"), replace("println()", "a.io/new1", "a.io/new2"))
}
