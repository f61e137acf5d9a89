package load_test

import (
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/ctrlvet/ctrlvet/internal/load"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

const vendored = `
-- go.mod --
module example.com/m

go 1.22

require example.com/dep v1.0.0
-- vendor/modules.txt --
# example.com/dep v1.0.0
## explicit; go 1.22
example.com/dep
example.com/dep/v2
-- vendor/example.com/dep/dep.go --
package dep

import (
	"example.com/absent"
	"example.com/dep/v2"
	"strings"
	. "time"
)

var Table = [...]string{"a", 4: "e"}
var Timeout = func() Duration { return Second }()
var Sibling = renamed.T{N: 1}

func Fine() int { return strings.ToUpper(1) }
func Faulty() []*absent.T { return nil }

type Mixed struct {
	Good int
	Bad  undefined
}

type Outer struct{ *Middle }
type Middle struct{ absent.Inner }
-- vendor/example.com/dep/v2/v2.go --
package renamed

type T struct{ N int }
-- helper/helper.go --
package helper

// F has a comment.
func F() int { return 1 }
-- fine/fine.go --
package fine

import (
	"example.com/dep"
	"example.com/m/helper"
)

var Table, Timeout, Sibling = dep.Table, dep.Timeout, dep.Sibling
var _ = dep.Fine() + dep.Mixed{}.Good + helper.F()
-- fine/fine_test.go --
package fine
-- fine/external_test.go --
package fine_test
-- call/call.go --
package call

import "example.com/dep"

var _ = len(dep.Faulty())
-- field/field.go --
package field

import "example.com/dep"

func f(m dep.Mixed) { println(m.Bad) }
-- promoted/promoted.go --
package promoted

import "example.com/dep"

func f(o *dep.Outer) { o.Run() }
-- silent/silent.go --
package silent

import "example.com/dep"

func f(m dep.Middle) { m.Stop() }
`

func mustLoad(t *testing.T, cfg load.Config) []*packages.Package {
	t.Helper()
	roots, err := load.Packages(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return roots
}

func TestDependencyErrorsThatDoNotMatter(t *testing.T) {
	pkg := mustLoad(t, load.Config{Dir: testmodule.Extract(t, vendored), Patterns: []string{"./fine"}})[0]
	if pkg.IllTyped {
		t.Fatal(pkg.Errors)
	}
	for name, want := range map[string]string{"Table": "[5]string", "Timeout": "time.Duration", "Sibling": "example.com/dep/v2.T"} {
		if got := types.TypeString(pkg.Types.Scope().Lookup(name).Type(), nil); got != want {
			t.Errorf("%s has type %s, want %s", name, got, want)
		}
	}
	if got := slices.Collect(maps.Keys(pkg.Imports)); !slices.Equal(got, []string{"example.com/m/helper"}) {
		t.Fatalf("Imports holds %v, want only first-party packages", got)
	}
	if helper := pkg.Imports["example.com/m/helper"]; len(helper.Syntax[0].Comments) != 1 || len(helper.TypesInfo.FileVersions) != 1 {
		t.Error("a first-party dependency lacks full syntax or types")
	}
}

func TestDependencyErrorsThatMatter(t *testing.T) {
	dir := testmodule.Extract(t, vendored)
	for pattern, name := range map[string]string{"./call": "Faulty", "./field": "Bad", "./promoted": "Run", "./silent": "Stop"} {
		pkg := mustLoad(t, load.Config{Dir: dir, Patterns: []string{pattern}})[0]
		if !pkg.IllTyped || !strings.Contains(pkg.Errors[0].Msg, "the type of "+name+" is unknown because a dependency does not compile") {
			t.Errorf("%s has errors %v", pattern, pkg.Errors)
		}
	}
}

func TestEachFileIsInOneRoot(t *testing.T) {
	var files []string
	for _, pkg := range mustLoad(t, load.Config{Dir: testmodule.Extract(t, vendored), Patterns: []string{"./fine"}, Tests: true}) {
		for _, file := range pkg.GoFiles {
			files = append(files, filepath.Base(file))
		}
	}
	slices.Sort(files)
	if want := []string{"external_test.go", "fine.go", "fine_test.go"}; !slices.Equal(files, want) {
		t.Errorf("got %v, want %v", files, want)
	}
}

func TestOverlayCanAddAnImport(t *testing.T) {
	dir := testmodule.Extract(t, vendored)
	overlay := map[string][]byte{filepath.Join(dir, "helper", "helper.go"): []byte(`package helper; import "io"; var R io.Reader`)}
	pkg := mustLoad(t, load.Config{Dir: dir, Patterns: []string{"./helper"}, Overlay: overlay})[0]
	if pkg.IllTyped || pkg.Types.Scope().Lookup("R") == nil {
		t.Errorf("the overlay was not used; errors: %v", pkg.Errors)
	}
}
