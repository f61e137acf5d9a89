package analyzers_test

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"

	"github.com/ctrlvet/ctrlvet/analyzers"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/load"
)

// withEncodedFacts returns twins of the analyzers that get the facts of other packages
// as under go vet and golangci-lint: through gob, which drops what is not exported without a word.
func withEncodedFacts(t *testing.T, suite []*analysis.Analyzer, twins map[*analysis.Analyzer]*analysis.Analyzer) (encoded []*analysis.Analyzer) {
	for _, original := range suite {
		if twins[original] == nil {
			twin := *original
			twin.Requires = withEncodedFacts(t, original.Requires, twins)
			twin.Run = func(pass *analysis.Pass) (any, error) {
				inner := *pass
				inner.Analyzer, inner.ResultOf = original, map[*analysis.Analyzer]any{}
				for i, required := range original.Requires {
					inner.ResultOf[required] = pass.ResultOf[twin.Requires[i]]
				}
				inner.ImportObjectFact = func(obj types.Object, fact analysis.Fact) bool {
					return pass.ImportObjectFact(obj, fact) && (obj.Pkg() == pass.Pkg || recode(t, fact))
				}
				inner.ImportPackageFact = func(pkg *types.Package, fact analysis.Fact) bool {
					return pass.ImportPackageFact(pkg, fact) && (pkg == pass.Pkg || recode(t, fact))
				}
				return original.Run(&inner)
			}
			twins[original] = &twin
		}
		encoded = append(encoded, twins[original])
	}
	return encoded
}

func recode(t *testing.T, fact analysis.Fact) bool {
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(fact)
	if reflect.ValueOf(fact).Elem().SetZero(); err == nil {
		err = gob.NewDecoder(&buffer).Decode(fact)
	}
	if err != nil {
		t.Errorf("%T: %v", fact, err)
	}
	return err == nil
}

// TestRulesInParallel runs the rules of one package at the same time, as go vet and golangci-lint do. "make race" watches it.
func TestRulesInParallel(t *testing.T) {
	t.Parallel()
	dir := currentFixtures(t)
	loaded, err := load.Packages(load.Config{Dir: dir, Patterns: []string{*only}, Tests: true})
	if err != nil {
		t.Fatal(err)
	}
	graph, err := checker.Analyze(newSuite(t, strict), loaded, nil)
	if err != nil {
		t.Fatal(err)
	}
	difference := map[string]int{}
	for _, action := range graph.Roots {
		if action.Err != nil {
			t.Errorf("%s: %v", action, action.Err)
		}
		reports, _ := action.Result.([]finding.Report)
		for _, r := range reports {
			difference[fmt.Sprint(action.Package.Fset.Position(r.Pos), " ", action.Analyzer.Name, " ", r.NoFix)]++
		}
	}
	want := lint(t, dir, strict, nil).Findings
	if len(want) == 0 {
		t.Fatal("the fixtures have no findings")
	}
	for _, f := range want {
		difference[fmt.Sprint(f.Start, " ", f.Rule, " ", f.NoFix)]--
	}
	for _, key := range slices.Sorted(maps.Keys(difference)) {
		if difference[key] != 0 {
			t.Errorf("%+d findings at %s", difference[key], key)
		}
	}
}

func newSuite(t *testing.T, opts analyzers.Options) []*analysis.Analyzer {
	t.Helper()
	suite, err := analyzers.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

// TestStubs shows that a fix which compiles against a stub names only what old and new libraries have.
func TestStubs(t *testing.T) {
	t.Parallel()
	for _, dir := range fixtureModules(t) {
		loaded, err := load.Packages(load.Config{Dir: dir, Patterns: slices.Collect(maps.Keys(kube.Stubs))})
		if err != nil || len(loaded) != len(kube.Stubs) {
			t.Fatalf("%s: got %d of %d packages: %v", dir, len(loaded), len(kube.Stubs), err)
		}
		for _, pkg := range loaded {
			fset := token.NewFileSet()
			file, err := parser.ParseFile(fset, "", "package stub;"+kube.Stubs[pkg.PkgPath], 0)
			if err != nil {
				t.Fatalf("%s: %v", pkg.PkgPath, err)
			}
			stub, err := (&types.Config{IgnoreFuncBodies: true}).Check(pkg.PkgPath, fset, []*ast.File{file}, nil)
			if err != nil {
				t.Fatalf("%s: %v", pkg.PkgPath, err)
			}
			for _, name := range missingFrom(pkg.Types, stub) {
				if name == "Set.Lookup" && filepath.Base(dir) == "legacy" {
					continue // no fix names it: it only lets the stub's Set implement the newer interface Labels
				}
				t.Errorf("%s: %s has no %s", dir, pkg.PkgPath, name)
			}
		}
	}
}

// missingFrom returns the exported names, fields and methods of a stub that a library lacks.
func missingFrom(library, stub *types.Package) (missing []string) {
	for _, name := range slices.DeleteFunc(stub.Scope().Names(), func(name string) bool { return !token.IsExported(name) }) {
		want, got := stub.Scope().Lookup(name), library.Scope().Lookup(name)
		if reflect.TypeOf(got) != reflect.TypeOf(want) {
			missing = append(missing, name)
			continue
		}
		var members []types.Object
		for method := range types.NewMethodSet(want.Type()).Methods() {
			members = append(members, method.Obj())
		}
		if fields, ok := want.Type().Underlying().(*types.Struct); ok {
			for field := range fields.Fields() {
				members = append(members, field)
			}
		}
		for _, member := range members {
			if found, _, _ := types.LookupFieldOrMethod(got.Type(), true, nil, member.Name()); found == nil {
				missing = append(missing, name+"."+member.Name())
			}
		}
	}
	return missing
}
