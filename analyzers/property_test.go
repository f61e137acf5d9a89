package analyzers_test

import (
	"bytes"
	"flag"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/load"
	"github.com/ctrlvet/ctrlvet/internal/patch"
)

var seed = flag.Uint64("seed", 1, "the seed of the property tests")

// A rewriter changes how one file is written, but not what it does.
type rewriter struct {
	*packages.Package
	file   *ast.File
	source []byte
	random *rand.Rand
	edits  []patch.Edit
}

func (r *rewriter) offset(pos token.Pos) int { return r.Fset.File(pos).Offset(pos) }

func (r *rewriter) replace(from, to token.Pos, text string) {
	r.edits = append(r.edits, patch.Edit{Start: r.offset(from), End: r.offset(to), New: text})
}

// TestRewrites shows that findings follow from what the fixtures do, and that their fixes compile however they are written.
func TestRewrites(t *testing.T) {
	t.Parallel()
	dir := currentFixtures(t)
	loaded, err := load.Packages(load.Config{Dir: dir, Patterns: []string{*only}})
	if err != nil {
		t.Fatal(err)
	}
	original := lint(t, dir, strict, nil)
	byLine := func(f check.Finding) string { return fmt.Sprintf("%s:%d %s", f.Start.Filename, f.Start.Line, f.Rule) }
	byFile := func(f check.Finding) string { return f.Start.Filename + " " + f.Rule }
	for name, property := range map[string]struct {
		rewrite func(*rewriter)
		key     func(check.Finding) string
	}{
		"names":   {func(r *rewriter) { r.renameVariables(); r.aliasImports() }, byLine},
		"helpers": {(*rewriter).moveIntoHelpers, byFile},
	} {
		t.Run(name, func(t *testing.T) {
			overlay := rewriteAll(t, loaded, property.rewrite)
			result := lint(t, dir, strict, overlay)
			difference := map[string]int{}
			for _, f := range original.Findings {
				difference[property.key(f)]--
			}
			for _, f := range result.Findings {
				difference[property.key(f)]++
			}
			for _, key := range slices.Sorted(maps.Keys(difference)) {
				if difference[key] != 0 {
					t.Errorf("seed %d: %+d findings at %s", *seed, difference[key], key)
				}
			}
			for _, f := range result.Findings {
				if difference[property.key(f)] > 0 {
					t.Logf("%s: %s", f.Start, bytes.Split(f.File.Content, []byte("\n"))[f.Start.Line-1])
				}
			}
			maps.Copy(overlay, applyFixes(t, result))
			lint(t, dir, strict, overlay)
		})
	}
}

func rewriteAll(t *testing.T, loaded []*packages.Package, rewrite func(*rewriter)) map[string][]byte {
	t.Helper()
	overlay, edits := map[string][]byte{}, 0
	for _, pkg := range loaded {
		for _, file := range pkg.Syntax {
			name := pkg.Fset.File(file.Pos()).Name()
			r := &rewriter{Package: pkg, file: file, source: readFile(t, name), random: randomFor(path.Join(pkg.PkgPath, filepath.Base(name)))}
			rewrite(r)
			var err error
			if overlay[name], err = patch.Apply(r.source, r.edits); err != nil {
				t.Fatal(err)
			}
			edits += len(r.edits)
		}
	}
	if edits < len(overlay) {
		t.Fatalf("only %d edits in %d files", edits, len(overlay))
	}
	return overlay
}

// randomFor gives each file its own choices, so that neither other fixtures nor the place of the checkout change them.
func randomFor(name string) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return rand.New(rand.NewPCG(*seed, hash.Sum64()))
}

func isLocal(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && !v.IsField() && v.Name() != "_" && v.Parent() != v.Pkg().Scope()
}

func (r *rewriter) renameVariables() {
	// By position, because the clauses of a type switch each have a variable of their own.
	names := map[token.Pos]string{}
	for node := range ast.Preorder(r.file) {
		id, ok := node.(*ast.Ident)
		if !ok {
			continue
		}
		declared := id.Pos()
		if obj, isDefinition := r.TypesInfo.Defs[id]; !isDefinition || obj != nil || id == r.file.Name || id.Name == "_" {
			if obj = r.TypesInfo.ObjectOf(id); !isLocal(obj) {
				continue
			}
			declared = obj.Pos()
		}
		if names[declared] == "" {
			names[declared] = fmt.Sprintf("%c%d", []rune("avöж")[r.random.IntN(4)], r.random.Uint32())
		}
		r.replace(id.Pos(), id.End(), names[declared])
	}
}

func (r *rewriter) aliasImports() {
	for _, spec := range r.file.Imports {
		imported := r.TypesInfo.PkgNameOf(spec)
		if imported.Name() == "." || imported.Name() == "_" {
			continue
		}
		alias := fmt.Sprintf("pkg%d", r.random.Uint32())
		r.replace(spec.Pos(), spec.Path.Pos(), alias+" ")
		for node := range ast.Preorder(r.file) {
			if id, ok := node.(*ast.Ident); ok && r.TypesInfo.Uses[id] == imported {
				r.replace(id.Pos(), id.End(), alias)
			}
		}
	}
}

// moveIntoHelpers gives about half of the stores and of the calls that stand alone a function of their own.
func (r *rewriter) moveIntoHelpers() {
	var helpers strings.Builder
	ast.Inspect(r.file, func(node ast.Node) bool {
		switch stmt := node.(type) {
		case *ast.AssignStmt:
			if slices.ContainsFunc(stmt.Lhs, func(lhs ast.Expr) bool { _, isVariable := lhs.(*ast.Ident); return isVariable }) {
				return true
			}
		case *ast.ExprStmt:
		default:
			return true
		}
		text := string(r.source[r.offset(node.Pos()):r.offset(node.End())])
		args, params, ok := r.parameters(node)
		if !ok || strings.Contains(text, "\n") || r.random.IntN(2) == 0 {
			return true
		}
		name := fmt.Sprintf("moved%d", r.random.Uint32())
		r.replace(node.Pos(), node.End(), fmt.Sprintf("%s(%s)", name, strings.Join(args, ", ")))
		fmt.Fprintf(&helpers, "\nfunc %s(%s) {\n\t%s\n}\n", name, strings.Join(params, ", "), text)
		return false
	})
	r.replace(r.file.FileEnd, r.file.FileEnd, helpers.String())
}

// parameters returns the local variables of a statement, if copies of them behave as they do.
func (r *rewriter) parameters(stmt ast.Node) (args, params []string, ok bool) {
	ok = true
	qualifier := func(pkg *types.Package) string {
		i := slices.IndexFunc(r.file.Imports, func(spec *ast.ImportSpec) bool { return r.TypesInfo.PkgNameOf(spec).Imported() == pkg })
		if i < 0 {
			ok = ok && pkg == r.Types
			return ""
		}
		return strings.TrimPrefix(r.TypesInfo.PkgNameOf(r.file.Imports[i]).Name(), ".")
	}
	for node := range ast.Preorder(stmt) {
		switch node := node.(type) {
		case *ast.FuncLit:
			return nil, nil, false
		case *ast.UnaryExpr:
			_, isVariable := node.X.(*ast.Ident)
			ok = ok && (node.Op != token.AND || !isVariable)
		case *ast.Ident:
			obj := r.TypesInfo.Uses[node]
			if _, isBuiltin := obj.(*types.Builtin); isBuiltin && node.Name == "panic" || strings.HasPrefix(node.Name, "Fatal") || node.Name == "Exit" {
				return nil, nil, false // the code after it would become reachable
			}
			if !isLocal(obj) || slices.Contains(args, node.Name) {
				continue
			}
			_, isStruct := obj.Type().Underlying().(*types.Struct)
			_, isGeneric := obj.Type().(*types.TypeParam)
			args, params = append(args, node.Name), append(params, node.Name+" "+types.TypeString(obj.Type(), qualifier))
			ok = ok && !isStruct && !isGeneric
		}
	}
	return args, params, ok
}
