package lostwrite

import (
	"fmt"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/firstparty"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/marker"
)

// A definition is on a kind whose CRD or markers say whether it has a status subresource.
type definition struct {
	HasStatus bool
	By        string            // "CRD" or "marker"
	Pos       finding.SourcePos // of what turns the subresource on
}

func (*definition) AFact()           {}
func (d *definition) String() string { return fmt.Sprint("status subresource: ", d.HasStatus) }

// exportDefinitions notes the kinds of a package on which a marker or a CRD has a say.
// A kind with other kubebuilder markers has no subresource without its own. The server goes by the CRD, so that outranks them.
func exportDefinitions(pass *finding.Pass) {
	if !firstparty.IsChecked(pass.Pass) {
		return
	}
	group := "" // any
	for _, file := range pass.Files {
		for _, m := range marker.Read(file) {
			if name, ok := strings.CutPrefix(m.Text, "groupName="); ok && m.OfPackage {
				group = strings.Trim(name, `"`)
			}
			if m.OfType == nil {
				continue
			}
			switch kind := pass.TypesInfo.Defs[m.OfType.Name]; {
			case kind == nil || !kube.IsObject(kind.Type()):
			case m.Text == "kubebuilder:subresource:status":
				pass.ExportObjectFact(kind, &definition{true, "marker", finding.PosOf(pass.Fset, m.Pos)})
			case (strings.HasPrefix(m.Text, "kubebuilder:") || m.Text == "genclient:noStatus") && !pass.ImportObjectFact(kind, new(definition)):
				pass.ExportObjectFact(kind, new(definition))
			}
		}
	}
	manifests := pass.ResultOf[manifest.Analyzer].(*manifest.Set)
	for _, name := range pass.Pkg.Scope().Names() {
		if kind := pass.Pkg.Scope().Lookup(name); kube.Named(kind.Type()) == kind && kube.IsObject(kind.Type()) {
			// As for controller-gen, the name of the package is the version.
			if at, has, known := manifests.StatusSubresource(group, pass.Pkg.Name(), name); known {
				pass.ExportObjectFact(kind, &definition{has, "CRD", finding.SourcePos(at)})
			}
		}
	}
}
