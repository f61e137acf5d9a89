// Package markers_test holds the marker parser against the real controller-gen, on generated markers in generated places.
package markers_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
	crd "sigs.k8s.io/controller-tools/pkg/crd/markers"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
	"sigs.k8s.io/controller-tools/pkg/rbac"
	"sigs.k8s.io/controller-tools/pkg/webhook"

	"github.com/ctrlvet/ctrlvet/internal/marker"
)

var seed = flag.Uint64("seed", 1, "of the generated markers")

var definitions = map[string]*marker.Definition{
	"kubebuilder:rbac": marker.RBAC, "kubebuilder:webhook": marker.Webhook, "kubebuilder:resource": marker.Resource,
	"kubebuilder:subresource:status": marker.Status, "groupName": marker.GroupName,
}

func registry(t *testing.T) *markers.Registry {
	all := &markers.Registry{}
	for _, register := range []func(*markers.Registry) error{rbac.Generator{}.RegisterMarkers, webhook.Generator{}.RegisterMarkers, crd.Register} {
		if err := register(all); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func lookUp(all *markers.Registry, text string) *markers.Definition {
	if d := all.Lookup(text, markers.DescribesPackage); d != nil {
		return d
	}
	return all.Lookup(text, markers.DescribesType)
}

func parse(t *testing.T, source string) (*token.FileSet, *ast.File) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", source, parser.ParseComments)
	if err != nil {
		t.Fatalf("%v in\n%s", err, source)
	}
	return fset, file
}

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// mostly returns its first argument nine times in ten.
func (g generator) mostly(usual string, rare ...string) string {
	if g.IntN(10) > 0 {
		return usual
	}
	return g.pick(rare...)
}

func (g generator) value(argument markers.Argument) string {
	item := func() string {
		word := g.pick("get", "core", "", "*", "pods/status", "events.k8s.io", "v1beta1", "/a-b", "Pods", "1.2e", "a b", "a:b", "é")
		return fmt.Sprintf(g.mostly(g.pick("%s", "%s", `"%s"`, "`%s`"), " %s ", `"%s;x"`, `"%s,x"`, "'%s'", `"%s`, "%s // why", `"%s\t"`, "%s=x"), word)
	}
	switch argument.Type {
	case markers.BoolType:
		return g.mostly(g.pick("true", "false"), "True", `"true"`, " true", "", "true ")
	case markers.IntType:
		return g.mostly("10", "-1", "1.5", "x", "0x1", "10s")
	case markers.SliceType:
		items := make([]string, g.IntN(4))
		for i := range items {
			items[i] = item()
		}
		if g.IntN(3) == 0 {
			return "{" + strings.Join(items, g.mostly(",", ", ", ";")) + g.mostly("}", ",}", "", "} ")
		}
		return strings.Join(items, g.mostly(";", "; ", ",")) + g.mostly("", ";")
	}
	return item()
}

// marker has many slips if it has few arguments, so that all kinds of marker are often valid.
func (g generator) marker(d *markers.Definition) string {
	var arguments []string
	for _, name := range slices.Sorted(maps.Keys(d.Fields)) {
		if d.Fields[name].Optional && g.IntN(3) > 0 || g.IntN(60) == 0 {
			continue
		}
		value := g.value(d.Fields[name])
		if len(d.Fields) > 10 && g.IntN(4) > 0 && d.Fields[name].Type == markers.SliceType {
			value = "a;b"
		}
		arguments = append(arguments, name+"="+value)
	}
	g.Shuffle(len(arguments), reflect.Swapper(arguments))
	if d.AnonymousField() || d.Empty() {
		return "+" + d.Name + g.mostly("", "s", ":x", " ") + strings.Join(arguments, "") + g.mostly("", "=", "=true", " // why")
	}
	return "+" + d.Name + g.mostly(":", ": ", "=", "s:", "::", ",") + strings.Join(arguments, g.mostly(",", ", ", " ,", ";")) + g.mostly("", ",", ",other=x", ",verbs=again")
}

// TestGrammar expects the same name, the same verdict and the same values.
func TestGrammar(t *testing.T) {
	all, g := registry(t), generator{rand.New(rand.NewPCG(*seed, 0))}
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		theirs, valid := lookUp(all, "+"+name), 0
		for range 10_000 {
			text := strings.TrimSpace(g.marker(theirs))
			_, file := parse(t, "package p\n\n// "+text)
			uses := marker.Find(file, definitions[name])
			if isIt := lookUp(all, text) == theirs; isIt != (len(uses) == 1) {
				t.Fatalf("%s: controller-gen knows it: %t", text, isIt)
			} else if !isIt {
				continue
			}
			want, err := theirs.Parse(text)
			// Older versions do without this argument.
			if err != nil && uses[0].Err == nil && strings.Contains(err.Error(), `missing argument "admissionReviewVersions"`) {
				continue
			}
			if (err == nil) != (uses[0].Err == nil) {
				t.Fatalf("%s: got the error %v, want %v", text, uses[0].Err, err)
			} else if err == nil {
				valid++
				compare(t, uses[0], theirs, reflect.ValueOf(want))
			}
		}
		if t.Logf("%s: %d valid", name, valid); valid < 1000 || valid > 9900 {
			t.Errorf("%s: the sample is one-sided", name)
		}
	}
}

func compare(t *testing.T, use marker.Use, d *markers.Definition, parsed reflect.Value) {
	for name, field := range d.FieldNames {
		value := parsed
		if field != "" {
			value = parsed.FieldByName(field)
		}
		var got, want []string
		if use.Argument(name) != nil {
			for _, item := range use.Argument(name).Items {
				got = append(got, item.Text)
			}
		}
		if list, ok := value.Interface().([]string); ok {
			want = list
		} else if got != nil || !value.IsZero() {
			want = []string{fmt.Sprint(reflect.Indirect(value))}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("+%s: %s is %q, want %q", use.Text, name, got, want)
		}
	}
}

// Comments go where a declaration has @. Each N becomes a new name.
var declarations = []string{
	"@func N() {}\n", "@func N() {\n@_ = 1\n@}\n", "@var N int\n", "@const (\n@N = 1\n@)\n", "@var N = []int{\n@1,\n}\n", "@type N int\n",
	"@type N struct {\n@N int\n@}\n", "@type (\n@N int\n@N struct{}\n@)\n", "@type N interface{\n@N()\n}\n", "@var N int // remark\n", "@type N int // remark\n", "@func N() {} // remark\n",
}

func (g generator) file() string {
	layout := "@package p\n" + g.pick("", "@import _ \"fmt\"\n", "@import (\n@_ \"fmt\"\n)\n")
	for range g.IntN(5) {
		layout += g.pick(declarations...)
	}
	var source strings.Builder
	for _, r := range layout + "@" {
		switch r {
		case 'N':
			fmt.Fprint(&source, "N", source.Len())
		case '@':
			for range g.IntN(6) {
				line := g.pick("", "", "// text", "// +kubebuilder:rbac:verbs=#", "//+kubebuilder:rbac:verbs=#", "// +kubebuilder:resource:path=#", "/* +kubebuilder:rbac:verbs=# */", "// // +kubebuilder:rbac:verbs=#")
				fmt.Fprintln(&source, strings.ReplaceAll(line, "#", fmt.Sprint("m", source.Len())))
			}
		default:
			source.WriteRune(r)
		}
	}
	return strings.ReplaceAll(source.String(), "\n", g.mostly("\n", "\r\n"))
}

// TestPlaces expects the same markers to count, for the package and for each type.
func TestPlaces(t *testing.T) {
	all, g := registry(t), generator{rand.New(rand.NewPCG(*seed, 0))}
	for range 3_000 {
		source := g.file()
		fset, file := parse(t, source)
		byNode, err := (&markers.Collector{Registry: all}).MarkersInPackage(&loader.Package{Package: &packages.Package{Fset: fset, Syntax: []*ast.File{file}}})
		if err != nil {
			t.Fatal(err)
		}
		var got, want []string
		for node, values := range byNode {
			for _, value := range values["kubebuilder:rbac"] {
				want = append(want, value.(rbac.Rule).Verbs[0])
			}
			for _, value := range values["kubebuilder:resource"] {
				want = append(want, value.(crd.Resource).Path+" of "+node.(*ast.TypeSpec).Name.Name)
			}
		}
		for _, use := range marker.Find(file, marker.RBAC) {
			if use.Counts() {
				got = append(got, use.Value("verbs"))
			}
		}
		for _, use := range marker.Find(file, marker.Resource) {
			if use.Counts() {
				got = append(got, use.Value("path")+" of "+use.OfType.Name.Name)
			}
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Fatalf("got %q,\nwant %q in\n%s", got, want, source)
		}
	}
}
