package lostwrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/firstparty"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// statusMarker is on a kind whose markers say whether it has a status subresource.
type statusMarker struct {
	On  bool
	Pos finding.SourcePos // of the marker that turns it on
}

func (*statusMarker) AFact()           {}
func (m *statusMarker) String() string { return fmt.Sprint("status subresource: ", m.On) }

func exportMarkers(pass *finding.Pass) {
	if !firstparty.IsChecked(pass.Pass) {
		return
	}
	for _, file := range pass.Files {
		after := file.Name.End()
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.TYPE {
				exportMarkersOf(pass, file, decl, after)
			}
			after = decl.End()
		}
	}
}

// exportMarkersOf looks at the kinds of one declaration, whose comments start after the given position.
func exportMarkersOf(pass *finding.Pass, file *ast.File, decl *ast.GenDecl, after token.Pos) {
	for _, spec := range decl.Specs {
		spec := spec.(*ast.TypeSpec)
		doc, start := decl.Doc, decl.Pos()
		if decl.Lparen.IsValid() {
			doc, start, after = spec.Doc, spec.Pos(), max(after, decl.Lparen)
		}
		if kind := pass.TypesInfo.Defs[spec.Name]; kind != nil && kube.IsObject(kind.Type()) {
			if marker := readMarkers(pass.Fset, markerComments(file, doc, after, start)); marker != nil {
				pass.ExportObjectFact(kind, marker)
			}
		}
		after = spec.End()
	}
}

// markerComments returns the comments in which controller-gen looks for a type's markers: its doc comment, and the one block above that.
func markerComments(file *ast.File, doc *ast.CommentGroup, after, start token.Pos) (comments []*ast.Comment) {
	if doc != nil {
		comments, start = doc.List, doc.Pos()
	}
	i, _ := slices.BinarySearchFunc(file.Comments, start, func(group *ast.CommentGroup, pos token.Pos) int { return int(group.Pos() - pos) })
	if i > 0 && file.Comments[i-1].Pos() > after {
		return slices.Concat(file.Comments[i-1].List, comments)
	}
	return comments
}

// readMarkers returns nil if no marker has a say. A kind with other kubebuilder markers has no subresource without its own.
func readMarkers(fset *token.FileSet, comments []*ast.Comment) (marker *statusMarker) {
	for _, comment := range comments {
		switch text := strings.TrimSpace(strings.TrimPrefix(comment.Text, "//")); {
		case text == "+kubebuilder:subresource:status":
			return &statusMarker{On: true, Pos: finding.PosOf(fset, comment.Pos())}
		case strings.HasPrefix(text, "+kubebuilder:"), text == "+genclient:noStatus":
			marker = &statusMarker{}
		}
	}
	return marker
}
