package analyzers_test

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/load"
	"github.com/ctrlvet/ctrlvet/internal/patch"
)

const fixtureModule = "example.com/fixtures"

// A vocabulary holds the words that new names are made of.
type vocabulary struct {
	identifiers, parameters, files, folders []string
}

var vocabularies = map[string]vocabulary{
	"neutral": {identifiers: []string{"N"}, files: []string{"f"}, folders: []string{"p"}},
	"misleading": {
		identifiers: strings.Fields("Migrate Upgrade Uninstall Init Bootstrap Reconcile Sync Retry Enqueue Mock Fake Get Set Is List Create " +
			"Update Patch Delete Remove Default Validate Mutate Random Old Logger APIReader IsNotFound Conflict Decode"),
		parameters: strings.Fields("key name namespace old logger apiReader mock"),
		files:      strings.Fields("fake mock e2e controller migrate webhook"),
		folders:    strings.Fields("e2e test testing mocks fake hack tools controller reconciler migration log json mutating validating"),
	},
}

// TestRenaming shows that no finding, level or fix depends on a name that the author of the code was free to choose.
func TestRenaming(t *testing.T) {
	t.Parallel()
	dir := currentFixtures(t)
	loaded, err := load.Packages(load.Config{Dir: dir, Patterns: []string{"./..."}, Tests: true})
	if err != nil {
		t.Fatal(err)
	}
	original := lintPackages(t, dir, "./...", strict, nil)
	for name, words := range vocabularies {
		t.Run(name, func(t *testing.T) {
			r := &renamer{words: words, random: randomFor(name), fixedMethods: libraryMethods(loaded), names: map[string]string{}, folders: map[string]string{}}
			copied, origins := r.copyModule(t, dir, loaded)
			difference := map[string]int{}
			for _, f := range original.Findings {
				difference[verdict(f, f.Start.Filename)]--
			}
			for _, f := range lintPackages(t, copied, "./...", strict, nil).Findings {
				difference[verdict(f, origins[f.Start.Filename])]++
			}
			for _, key := range slices.Sorted(maps.Keys(difference)) {
				if difference[key] != 0 {
					t.Errorf("seed %d: %+d of %s", *seed, difference[key], key)
				}
			}
		})
	}
}

func verdict(f check.Finding, file string) string {
	return fmt.Sprintf("%s:%d %s %s, fix: %t", file, f.Start.Line, levelNames[f.Level], f.Rule, f.Fix != nil)
}

// A renamer gives all that is spelt alike the same new name, so that types go on implementing the fixtures' interfaces.
type renamer struct {
	words          vocabulary
	random         *rand.Rand
	fixedMethods   map[string]bool
	names, folders map[string]string
}

func (r *renamer) pick(words []string) string { return words[r.random.IntN(len(words))] }

func isFixture(importPath string) bool { return strings.HasPrefix(importPath+"/", fixtureModule+"/") }

// libraryMethods returns the names that the libraries' interfaces and code generators give to methods.
func libraryMethods(loaded []*packages.Package) map[string]bool {
	names := map[string]bool{"Error": true, "Unwrap": true, "DeepCopy": true, "DeepCopyInto": true, "MarshalToSizedBuffer": true}
	seen := map[*types.Package]bool{}
	var visit func(*types.Package)
	visit = func(pkg *types.Package) {
		if seen[pkg] {
			return
		}
		seen[pkg] = true
		for _, name := range pkg.Scope().Names() {
			if methods, ok := pkg.Scope().Lookup(name).Type().Underlying().(*types.Interface); ok && token.IsExported(name) && !isFixture(pkg.Path()) {
				for method := range methods.Methods() {
					names[method.Name()] = method.Exported()
				}
			}
		}
		for _, imported := range pkg.Imports() {
			visit(imported)
		}
	}
	for _, pkg := range loaded {
		visit(pkg.Types)
	}
	return names
}

// isFree reports whether a name is the author's choice. Those of kinds and of their standard parts belong to the Kubernetes API.
func (r *renamer) isFree(obj types.Object) bool {
	if obj == nil || obj.Pkg() == nil || !isFixture(strings.TrimSuffix(obj.Pkg().Path(), "_test")) || obj.Name() == "_" {
		return false
	}
	switch obj := obj.(type) {
	case *types.PkgName:
		return false
	case *types.TypeName:
		return !kube.IsObject(obj.Type())
	case *types.Func:
		if obj.Signature().Recv() != nil {
			return !r.fixedMethods[obj.Name()]
		}
		return obj.Name() != "main" && obj.Name() != "init"
	case *types.Var:
		if obj.Embedded() {
			return r.isFree(embeddedName(obj.Type()))
		}
		return !obj.IsField() || !slices.Contains([]string{"Spec", "Status", "Conditions", "Items"}, obj.Name())
	}
	return true
}

func embeddedName(t types.Type) *types.TypeName {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return t.(interface{ Obj() *types.TypeName }).Obj()
}

func (r *renamer) nameFor(old string) string {
	if r.names[old] == "" {
		word := r.pick(r.words.identifiers)
		if !token.IsExported(old) {
			word = strings.ToLower(word[:1]) + word[1:]
		}
		r.names[old] = fmt.Sprintf("%sQ%d", word, len(r.names))
	}
	return r.names[old]
}

// folderFor returns where a package goes within the module.
func (r *renamer) folderFor(importPath string) string {
	if r.folders[importPath] == "" {
		r.folders[importPath] = path.Join(r.pick(r.words.folders), strconv.Itoa(len(r.folders)), r.pick(r.words.folders))
	}
	return r.folders[importPath]
}

// copyModule writes the renamed module, and returns its folder and the original of each file. Every line keeps its number.
func (r *renamer) copyModule(t *testing.T, dir string, loaded []*packages.Package) (copied string, origins map[string]string) {
	t.Helper()
	copied, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	write := func(name string, content []byte) {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	parent := filepath.ToSlash(filepath.Dir(dir))
	write(filepath.Join(copied, "go.mod"), []byte(strings.ReplaceAll(string(readFile(t, filepath.Join(dir, "go.mod"))), "=> ..", "=> "+parent)))
	write(filepath.Join(copied, "go.sum"), readFile(t, filepath.Join(dir, "go.sum")))

	origins = map[string]string{}
	done := map[string]bool{} // a package with tests is loaded twice
	for _, pkg := range loaded {
		for _, file := range pkg.Syntax {
			name := pkg.Fset.File(file.Pos()).Name()
			if done[name] {
				continue
			}
			done[name] = true
			w := &rewriter{Package: pkg, file: file, source: readFile(t, name)}
			folder := r.folderFor(strings.TrimSuffix(pkg.PkgPath, "_test"))
			r.renamePackages(w, path.Base(folder))
			r.renameIdentifiers(w)
			content, err := patch.Apply(w.source, w.edits)
			if err != nil {
				t.Fatal(err)
			}
			base := fmt.Sprintf("%s_%d", r.pick(r.words.files), r.random.Uint32())
			if strings.HasSuffix(name, "_test.go") {
				base += "_test"
			}
			target := filepath.Join(copied, filepath.FromSlash(folder), base+".go")
			write(target, content)
			origins[target] = name
		}
	}
	if len(r.names) < len(origins) {
		t.Fatalf("only %d names in %d files", len(r.names), len(origins))
	}
	return copied, origins
}

func (r *renamer) renamePackages(w *rewriter, name string) {
	if old := w.file.Name; old.Name != "main" {
		if strings.HasSuffix(old.Name, "_test") {
			name += "_test"
		}
		w.replace(old.Pos(), old.End(), name)
	}
	for _, spec := range w.file.Imports {
		if imported := w.TypesInfo.PkgNameOf(spec); isFixture(imported.Imported().Path()) {
			w.replace(spec.Pos(), spec.End(), fmt.Sprintf("%s %q", imported.Name(), path.Join(fixtureModule, r.folderFor(imported.Imported().Path()))))
		}
	}
}

func (r *renamer) renameIdentifiers(w *rewriter) {
	for _, decl := range w.file.Decls {
		// Parameters get a word as it is. So do the variables that shadow them, which a fix must mind.
		parameters := map[string]string{}
		if fn, ok := decl.(*ast.FuncDecl); ok {
			params := w.TypesInfo.Defs[fn.Name].(*types.Func).Signature().Params()
			for i, word := range r.random.Perm(len(r.words.parameters))[:min(params.Len(), len(r.words.parameters))] {
				parameters[params.At(i).Name()] = r.words.parameters[word]
			}
		}
		for node := range ast.Preorder(decl) {
			id, ok := node.(*ast.Ident)
			if !ok || id.Name == "_" {
				continue
			}
			obj, isDefinition := w.TypesInfo.Defs[id]
			isSwitched := isDefinition && obj == nil // the variable of a type switch
			switch obj = w.TypesInfo.ObjectOf(id); {
			case (isSwitched || isLocal(obj)) && parameters[id.Name] != "":
				w.replace(id.Pos(), id.End(), parameters[id.Name])
			case isSwitched || r.isFree(obj):
				w.replace(id.Pos(), id.End(), r.nameFor(id.Name))
			}
		}
	}
}
