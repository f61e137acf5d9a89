package lostwrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// statusMarker is on a type whose markers say whether it has a status subresource.
type statusMarker struct{ On bool }

func (*statusMarker) AFact()           {}
func (m *statusMarker) String() string { return fmt.Sprint("status subresource: ", m.On) }

func exportMarkers(pass *finding.Pass) {
	if !flow.IsFirstParty(pass.Pass) {
		return
	}
	for _, file := range pass.Files {
		for _, group := range file.Comments {
			on := strings.Contains(group.Text(), "+kubebuilder:subresource:status")
			if !on && !strings.Contains(group.Text(), "+genclient:noStatus") {
				continue
			}
			// The marker stands in the type's comment, or in a block of its own above that.
			i := slices.IndexFunc(file.Decls, func(decl ast.Decl) bool { return decl.End() > group.End() })
			if i < 0 {
				continue
			}
			if decl, ok := file.Decls[i].(*ast.GenDecl); ok && decl.Tok == token.TYPE {
				if j := slices.IndexFunc(decl.Specs, func(spec ast.Spec) bool { return spec.Pos() > group.End() }); j >= 0 {
					// The definition is made from the kubebuilder marker, so that one wins.
					if kind := pass.TypesInfo.Defs[decl.Specs[j].(*ast.TypeSpec).Name]; on || !pass.ImportObjectFact(kind, new(statusMarker)) {
						pass.ExportObjectFact(kind, &statusMarker{On: on})
					}
				}
			}
		}
	}
}

// kinds knows which kinds have a status subresource. Without one, Update stores the status too.
type kinds struct {
	pass    *finding.Pass
	written map[*types.TypeName]bool // the package writes their status
	// habit counts the functions that set a status and write only the main resource.
	habit map[*types.TypeName]int
}

func findKinds(pass *finding.Pass, pkg *flow.Package) kinds {
	k := kinds{pass, map[*types.TypeName]bool{}, map[*types.TypeName]int{}}
	pkg.Each(func(f *flow.Func) {
		for _, c := range f.Calls() {
			if c.API.Status && c.API.Object > 0 && !pkg.InTestFile(c.Instr.Pos()) {
				k.written[kube.Named(flow.Unwrap(c.Args[c.API.Object]).Type())] = true
			}
		}
		for _, object := range f.Objects() {
			events := f.Events(object)
			if t := object.Type(); t != nil && slices.ContainsFunc(events, isPlainWrite) &&
				!slices.ContainsFunc(events, func(e *flow.Event) bool { return e.API.Status }) &&
				slices.ContainsFunc(events, func(e *flow.Event) bool { return e.Direct() && e.Kind == flow.Change && e.Field.In(kube.Status) }) {
				k.habit[kube.Named(t)]++
			}
		}
	})
	return k
}

// isDoubtful reports whether the definition of a custom resource may well ignore its marker. The package never uses
// the status writer, and it sends the status to the main resource by habit, or along with other changes.
func (k kinds) isDoubtful(t types.Type, sendsOnlyStatus bool) bool {
	return t != nil && !kube.IsBuiltIn(t) && !k.written[kube.Named(t)] && (k.habit[kube.Named(t)] > 1 || !sendsOnlyStatus)
}

func (k kinds) hasStatus(t types.Type) bool {
	if t == nil || kube.Named(t) == nil || !kube.IsObject(t) || kube.IsUnstructured(t) {
		return false
	}
	if marker := new(statusMarker); k.pass.ImportObjectFact(kube.Named(t), marker) {
		return marker.On
	}
	return kube.IsBuiltIn(t) || k.written[kube.Named(t)]
}
