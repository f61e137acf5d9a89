package marker

import (
	"go/parser"
	"go/token"
	"reflect"
	"strings"
	"testing"
)

// Each marker names what it can describe.
const source = `// +package
package p

// +package

// +package Near

// +Near
type Near struct {
	// +nothing
	Field int
}

//+package Bare

type Bare int

// +package

// +nothing
func f() {
	// +nothing
	f()
}

// +nothing
type (
	// +nothing

	// +package First

	// +First
	First int
	// +Second
	Second int
)

// +nothing
var v int

/* +block */
// // +disabled

// +package
`

func TestPlaces(t *testing.T) {
	for name, text := range map[string]string{"LF": source, "CRLF": strings.ReplaceAll(source, "\n", "\r\n")} {
		file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		markers := Read(file)
		if want := strings.Count(source, "+") - 2; len(markers) != want {
			t.Errorf("%s: got %d markers, want %d", name, len(markers), want)
		}
		for i, m := range markers {
			var subjects []string
			if m.OfPackage {
				subjects = append(subjects, "package")
			}
			if m.OfType != nil {
				subjects = append(subjects, m.OfType.Name.Name)
			}
			if got := strings.Join(subjects, " "); got != strings.TrimPrefix(m.Text, "nothing") {
				t.Errorf("%s: marker %d describes %q, want %s", name, i, got, m.Text)
			}
		}
	}
}

func TestOptions(t *testing.T) {
	for text, want := range map[string]map[string][]string{
		"a:b":                   {},
		"a:bc:x=1":              nil,
		"a:b:path=/p,verbs=x;y": {"path": {"/p"}, "verbs": {"x", "y"}},
		`a:b:verbs={x, y},g=""`: {"verbs": {"x", "y"}, "g": {}},
		"a:b:verbs=`x`,g=\"y\"": {"verbs": {"x"}, "g": {"y"}},
	} {
		if got := (Marker{Text: text}).Options("a:b"); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
