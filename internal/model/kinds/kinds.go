// Package kinds says what the declaration of a kind shows: its group and version, and what controller-gen makes of its markers.
package kinds

import (
	"go/ast"
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/gobuffalo/flect"
	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/firstparty"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/marker"
)

// Analyzer yields the [Catalog] of a package and of those that it imports.
var Analyzer = &analysis.Analyzer{
	Name:       "ctrlvetkinds",
	Doc:        "note the group, version and markers of each kind",
	Run:        run,
	ResultType: reflect.TypeFor[Catalog](),
	FactTypes:  []analysis.Fact{new(Kind)},
}

// A Kind is a Go type of objects.
type Kind struct {
	Name           string
	Group, Version string // both are known if Version is set
	BuiltIn, Own   bool

	// The rest is known only of the project's own kinds.
	At       finding.SourcePos
	Defined  bool // from another type, as in "type A B"
	Marking  Marking
	Resource string            // the plural, if a marker gives it
	Status   finding.SourcePos // of the marker for a status subresource, if it has one
}

// A Marking says how plainly markers show that controller-gen makes a kind's CRD.
type Marking uint8

// The markings.
const (
	Unmarked Marking = iota
	Root             // it has only object:root, which also serves for deep copies alone
	ForCRD           // it, or its package, has markers that serve for nothing else
)

// AFact marks a Kind as a fact.
func (*Kind) AFact() {}

func (k *Kind) String() string { return "kind " + k.Name }

// Plural returns the name of the kind's resource, as Kubernetes or controller-gen would choose it. A CRD may have another.
func (k Kind) Plural() string {
	switch {
	case k.Resource != "":
		return k.Resource
	case k.BuiltIn && strings.HasSuffix(k.Name, "Status"):
		return strings.ToLower(k.Name) + "es"
	}
	return strings.ToLower(flect.Pluralize(k.Name))
}

// A Catalog holds the project's own kinds.
type Catalog map[types.Object]Kind

// Of returns the kind that t is or points to. It has no name if t is no typed object.
func (c Catalog) Of(t types.Type) Kind {
	if !kube.IsTypedObject(t) || kube.Named(t) == nil {
		return Kind{}
	}
	name := kube.Named(t)
	if kind, own := c[name]; own {
		return kind
	}
	kind := Kind{Name: name.Name()}
	if kind.Group, kind.BuiltIn = kube.BuiltInGroup(kube.PathOf(name)); kind.BuiltIn {
		kind.Version = name.Pkg().Name()
	}
	return kind
}

func run(pass *analysis.Pass) (any, error) {
	catalog := Catalog{}
	if !firstparty.IsChecked(pass) {
		return catalog, nil
	}
	for name, kind := range declared(pass) {
		pass.ExportObjectFact(name, kind)
		catalog[name] = *kind
	}
	seen := map[types.Object]bool{}
	for _, expr := range pass.TypesInfo.Types {
		if name := kube.Named(expr.Type); name != nil && !seen[name] {
			seen[name] = true
			if kind := new(Kind); name.Pkg() != pass.Pkg && kube.IsTypedObject(name.Type()) && pass.ImportObjectFact(name, kind) {
				catalog[name] = *kind
			}
		}
	}
	return catalog, nil
}

func declared(pass *analysis.Pass) map[types.Object]*Kind {
	kinds := map[types.Object]*Kind{}
	for _, name := range pass.Pkg.Scope().Names() {
		if obj, ok := pass.Pkg.Scope().Lookup(name).(*types.TypeName); ok && !obj.IsAlias() && kube.IsTypedObject(obj.Type()) {
			kinds[obj] = &Kind{Name: name, Own: true, At: finding.PosOf(pass.Fset, obj.Pos())}
		}
	}
	if len(kinds) == 0 {
		return nil
	}
	for _, file := range pass.Files {
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok && kinds[pass.TypesInfo.Defs[spec.Name]] != nil {
				kinds[pass.TypesInfo.Defs[spec.Name]].Defined = !is.A[*ast.StructType](spec.Type)
			}
		}
	}
	files := slices.DeleteFunc(slices.Clone(pass.Files), func(file *ast.File) bool {
		return strings.HasSuffix(pass.Fset.File(file.FileStart).Name(), "_test.go")
	})
	var makesCRDs, skipped bool
	for _, file := range files {
		for _, m := range marker.Read(file) {
			name, isKubebuilder := strings.CutPrefix(m.Text, "kubebuilder:")
			if !isKubebuilder {
				continue
			}
			skipped = skipped || name == "skip" && m.OfPackage
			makesCRDs = makesCRDs || slices.ContainsFunc(crdMarkers, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
			if m.OfType != nil && kinds[pass.TypesInfo.Defs[m.OfType.Name]] != nil {
				kinds[pass.TypesInfo.Defs[m.OfType.Name]].note(m, finding.PosOf(pass.Fset, m.Pos))
			}
		}
	}
	group, version := groupVersionIn(pass.TypesInfo, files)
	for _, kind := range kinds {
		if kind.Group, kind.Version = group, version; skipped {
			kind.Marking = Unmarked
		} else if kind.Marking == Root && makesCRDs {
			kind.Marking = ForCRD
		}
	}
	return kinds
}

var crdMarkers = []string{"resource", "subresource", "printcolumn", "storageversion", "validation", "default"}

func (k *Kind) note(m marker.Marker, at finding.SourcePos) {
	k.Marking = Root
	if use, ok := m.As(marker.Status); ok && use.Err == nil {
		k.Status = at
	} else if use, ok := m.As(marker.Resource); ok && use.Value("path") != "" {
		k.Resource = use.Value("path")
	}
}

// groupVersionIn returns the one GroupVersion among the variables of a package, under which its kinds go into a scheme.
// The groupName marker has no say in that.
func groupVersionIn(info *types.Info, files []*ast.File) (group, version string) {
	found := map[[2]string]bool{}
	for _, file := range files {
		for _, decl := range file.Decls {
			if _, ok := decl.(*ast.GenDecl); !ok {
				continue
			}
			for node := range ast.Preorder(decl) {
				if literal, ok := node.(*ast.CompositeLit); ok && kube.Is(info.TypeOf(literal), kube.SchemaPath, "GroupVersion") {
					group, version = constantField(info, literal, "Group"), constantField(info, literal, "Version")
					found[[2]string{group, version}] = true
				}
			}
		}
	}
	if len(found) != 1 || group == "" || version == "" {
		return "", ""
	}
	return group, version
}

func constantField(info *types.Info, literal *ast.CompositeLit, name string) string {
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok && types.ExprString(pair.Key) == name && info.Types[pair.Value].Value != nil {
			return constant.StringVal(info.Types[pair.Value].Value)
		}
	}
	return ""
}
