package lostwrite

import (
	"fmt"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/firstparty"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/marker"
)

// statusMarker is on a kind whose markers say whether it has a status subresource.
type statusMarker struct {
	On  bool
	Pos finding.SourcePos // of the marker that turns it on
}

func (*statusMarker) AFact()           {}
func (m *statusMarker) String() string { return fmt.Sprint("status subresource: ", m.On) }

// exportMarkers notes the kinds on which a marker has a say. One with other kubebuilder markers has no subresource without its own.
func exportMarkers(pass *finding.Pass) {
	if !firstparty.IsChecked(pass.Pass) {
		return
	}
	for _, file := range pass.Files {
		for _, m := range marker.Read(file) {
			if m.OfType == nil {
				continue
			}
			switch kind := pass.TypesInfo.Defs[m.OfType.Name]; {
			case kind == nil || !kube.IsObject(kind.Type()):
			case m.Text == "kubebuilder:subresource:status":
				pass.ExportObjectFact(kind, &statusMarker{On: true, Pos: finding.PosOf(pass.Fset, m.Pos)})
			case (strings.HasPrefix(m.Text, "kubebuilder:") || m.Text == "genclient:noStatus") && !pass.ImportObjectFact(kind, new(statusMarker)):
				pass.ExportObjectFact(kind, new(statusMarker))
			}
		}
	}
}
