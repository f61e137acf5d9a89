// Package marker reads the +marker comments of a file as controller-gen does: by its grammar, and with the meaning that their place gives them.
//
//	// +a    describes the package
//
//	// +b    describes the package, or Widget: controller-gen goes by the marker's name
//
//	// +c    describes Widget
//	type Widget struct{}
//
//	// +d    describes nothing
//	func handle() {}
package marker

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

// A Marker is a line comment that starts with a plus.
type Marker struct {
	Pos, End token.Pos // of the comment
	Text     string    // after the plus
	// OfPackage is set where a marker for the package counts, such as kubebuilder:webhook.
	OfPackage bool
	// OfType is the type for which a marker such as kubebuilder:resource counts, or nil.
	OfType *ast.TypeSpec

	textPos token.Pos
	block   *ast.CommentGroup
}

// Read returns the markers of a file in order, also those that controller-gen skips.
func Read(file *ast.File) (markers []Marker) {
	for i, group := range file.Comments {
		for _, comment := range group.List {
			if text, ok := strings.CutPrefix(strings.TrimSpace(strings.TrimPrefix(comment.Text, "//")), "+"); ok {
				m := Marker{Pos: comment.Pos(), End: comment.End(), Text: text, block: group}
				m.textPos = m.Pos + token.Pos(strings.IndexByte(comment.Text, '+')+1)
				m.OfPackage, m.OfType = subjectsOf(file, i)
				markers = append(markers, m)
			}
		}
	}
	return markers
}

// subjectsOf says what the i'th block of comments can describe.
func subjectsOf(file *ast.File, i int) (ofPackage bool, ofType *ast.TypeSpec) {
	group := file.Comments[i]
	// A type gets its doc comment and the one block above that.
	describes := func(node ast.Node, doc *ast.CommentGroup) bool {
		next := i + 1
		return group.Pos() < node.Pos() && (next == len(file.Comments) || file.Comments[next] == doc || file.Comments[next].Pos() > node.Pos())
	}
	switch decl := endingAfter(file.Decls, group).(type) {
	case *ast.FuncDecl:
		return group.Pos() < decl.Pos() && group != decl.Doc, nil
	case *ast.GenDecl:
		ofPackage = group.Pos() < decl.Pos() && group != decl.Doc
		spec, _ := endingAfter(decl.Specs, group).(*ast.TypeSpec)
		switch {
		case spec == nil || group.Pos() < file.Package:
		case !decl.Lparen.IsValid() && describes(decl, decl.Doc):
			return ofPackage, spec
		case decl.Lparen.IsValid() && group.Pos() > decl.Lparen && describes(spec, spec.Doc):
			return group != spec.Doc, spec
		}
		return ofPackage, nil
	}
	return true, nil
}

// endingAfter returns the node that holds or follows a comment, or nil.
func endingAfter[N ast.Node](nodes []N, comment ast.Node) ast.Node {
	if i, _ := slices.BinarySearchFunc(nodes, comment.End(), func(n N, pos token.Pos) int { return int(n.End() - pos) }); i < len(nodes) {
		return nodes[i]
	}
	return nil
}

// A comma ends a value, unless it is in braces, quotes or backquotes.
var option = regexp.MustCompile(`(\w+)=((?:\{[^}]*\}|"[^"]*"|\x60[^\x60]*\x60|[^,])*)`)

// Options guesses what a marker that controller-gen rejects was meant to say. It returns nil unless m has the given name.
// For the name kubebuilder:webhook, +kubebuilder:webhook:verbs=create;update has two values of verbs.
func (m Marker) Options(name string) map[string][]string {
	rest, ok := strings.CutPrefix(m.Text+":", name+":")
	if !ok {
		return nil
	}
	options := map[string][]string{}
	for _, match := range option.FindAllStringSubmatch(strings.TrimSuffix(rest, ":"), -1) {
		options[match[1]] = strings.FieldsFunc(match[2], func(r rune) bool { return strings.ContainsRune("{}\"`;, \t", r) })
	}
	return options
}
