package patch_test

import (
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/patch"
)

type edits = []patch.Edit

func TestApply(t *testing.T) {
	for _, c := range []struct {
		name, src string
		edits     edits
		want      string
	}{
		{"any order", "abcd", edits{{3, 4, "D"}, {0, 1, ""}}, "bcD"},
		{"identical edits merge", "ab", edits{{1, 1, "x"}, {1, 1, "y"}, {1, 1, "x"}, {0, 1, "A"}, {0, 1, "A"}}, "Axyb"},
		{"insertion before replacement", "ab", edits{{0, 1, "A"}, {0, 0, "x"}}, "xAb"},
		{"CRLF", "a\r\nb\r\n", edits{{3, 3, "x\ny\r\n"}}, "a\r\nx\r\ny\r\nb\r\n"},
		{"split CRLF", "a\r\n", edits{{2, 2, "\nx"}}, "a\r\nx\r\n"},
		{"mixed endings stay", "a\r\nb\n", edits{{0, 0, "x\n"}}, "x\na\r\nb\n"},
	} {
		if got, err := patch.Apply([]byte(c.src), c.edits); string(got) != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestApplyRejects(t *testing.T) {
	for _, bad := range []edits{{{0, 2, "x"}, {1, 3, "y"}}, {{0, 2, "x"}, {1, 1, "y"}}, {{0, 1, "x"}, {0, 1, "y"}}, {{2, 9, ""}}, {{2, 1, ""}}, {{-1, 0, ""}}} {
		if got, err := patch.Apply([]byte("abc"), bad); err == nil {
			t.Errorf("%v gave %q, want an error", bad, got)
		}
	}
}

func TestSource(t *testing.T) {
	windows := func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") }
	const formatted, fixed = "package p\n\nimport \"x/v2\"\n\nvar _ = x.Old\n", "package p\n\nvar _ = f(\n\t1)\n"
	for _, c := range []struct{ name, src, want string }{
		{"formatted", formatted, fixed},
		{"CRLF and BOM", windows(formatted), windows(fixed)},
		{"unformatted", "package p\nimport \"x/v2\" // why\nvar  _=x.Old", "package p\nvar  _=f(\n1)"},
		{"one line", `package p; import ("x/v2"; "y"); var _, _ = x.Old, y.Y`, "package p; import ( \"y\"); var _, _ = f(\n1), y.Y"},
		{"still used", `package p; import "x/v2"; var _, _ = x.Old, x.New`, "package p; import \"x/v2\"; var _, _ = f(\n1), x.New"},
		{"shadowed", `package p; import x "y"; func g(x T) { x.M() }; var _ = x.Old`, "package p;  func g(x T) { x.M() }; var _ = f(\n1)"},
		{"unknown name", `package p; import ("z"; _ "y"); var _ = x.Old`, "package p; import (\"z\"; _ \"y\"); var _ = f(\n1)"},
	} {
		at := strings.Index(c.src, "x.Old")
		got, err := patch.Source([]byte(c.src), edits{{at, at + len("x.Old"), "f(\n1)"}}, map[string]string{"x/v2": "x", "y": "y"})
		if string(got) != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}
