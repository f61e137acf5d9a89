package edit_test

import (
	"go/types"
	"testing"
)

func TestFreshName(t *testing.T) {
	f := compile(t, `package p

var global int

func f(param any) {
	print()
	later := 0
	switch kind := param.(type) {
	default:
		print(kind, later)
	}
}

func g(elsewhere int) {}
`)
	pos := f.stmt("print()").Pos()
	for want, names := range map[string][]string{
		"elsewhere": {"elsewhere"}, "free": {"global", "param", "len", "free"}, "later2": {"later"}, "kind2": {"kind"}, "type2": {"type"},
	} {
		if got := f.editor().FreshName(pos, names...); got != want {
			t.Errorf("FreshName(%v) = %s, want %s", names, got, want)
		}
	}
	e := f.editor()
	if first, second := e.FreshName(pos, "x"), e.FreshName(pos, "x"); first == second {
		t.Error("one fix got the same name twice")
	}
}

func TestFixesTakeDifferentNames(t *testing.T) {
	f := compile(t, inFunc("\tx++\n\tx--\n"))
	for _, c := range []struct{ stmt, want string }{{"x++", "base"}, {"x--", "base2"}} {
		e, stmt := f.editor(), f.stmt(c.stmt)
		name := e.FreshName(stmt.Pos(), "base")
		e.InsertBefore(stmt, name+" := x\nprint("+name+")")
		if _, err := e.Commit(); err != nil || name != c.want {
			t.Errorf("got %s and %v, want %s", name, err, c.want)
		}
	}
}

func TestImportAvoidsNamesUnderOtherBuildTags(t *testing.T) {
	f := compile(t, inFunc("\tx++\n"))
	f.pass.IgnoredFiles = []string{"tagged.go"}
	f.pass.ReadFile = func(string) ([]byte, error) { return []byte("//go:build other\n\npackage p\n\nfunc retry() {}\n"), nil }
	if got := f.editor().Import(f.stmt("x++").Pos(), "a.io/retry"); got != "retry2." {
		t.Errorf("got %q", got)
	}
}

func TestImportQualifier(t *testing.T) {
	for name, c := range map[string]struct{ source, path, want string }{
		"own package":             {`func f() { print() }`, "example.com/m/p", ""},
		"alias":                   {`import again "a.io/retry"; func f() { print(); again.F() }`, "a.io/retry", "again."},
		"dot import":              {`import . "a.io/retry"; func f() { print(); F() }`, "a.io/retry", ""},
		"blank import":            {`import _ "a.io/retry"; func f() { print() }`, "a.io/retry", "retry."},
		"hidden import":           {`import "a.io/retry"; var _ retry.T; func f(retry int) { print() }`, "a.io/retry", "retry2."},
		"name of another import":  {`import "b.io/retry"; func f() { print(); retry.F() }`, "a.io/retry", "retry2."},
		"local of another func":   {`func f() { print() }; func g(retry int) {}`, "a.io/retry", "retry2."},
		"type switch elsewhere":   {`func f() { print() }; func g(x any) { switch retry := x.(type) { default: _ = retry } }`, "a.io/retry", "retry2."},
		"field of that name":      {`func f() { print() }; type s struct{ retry int }`, "a.io/retry", "retry."},
		"path that is not a name": {`func f() { print() }`, "a.io/go-yaml.v2", "goyamlv2."},
	} {
		t.Run(name, func(t *testing.T) {
			f := compile(t, "package p; "+c.source)
			if got := f.editor().Import(f.stmt("print").Pos(), c.path); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestTypeName(t *testing.T) {
	for _, c := range []struct{ path, name, want string }{
		{"k8s.io/api/core/v1", "T", "*corev1.T"},
		{"a.io/cert-manager/v1beta1", "T", "*certmanagerv1beta1.T"},
		{"example.com/m/internal/api", "T", "*api.T"},
		{"a.io/internal/api", "T", ""},
		{"a.io/api", "t", ""},
	} {
		pkg, _ := stubs{}.Import(c.path)
		f := compile(t, inFunc("\tx++\n"))
		e := f.editor()
		got := e.TypeName(f.stmt("x++").Pos(), types.NewPointer(pkg.Scope().Lookup(c.name).Type()))
		if _, err := e.Commit(); err != nil {
			got = ""
		}
		if got != c.want {
			t.Errorf("%s.%s: got %q, want %q", c.path, c.name, got, c.want)
		}
	}
}
