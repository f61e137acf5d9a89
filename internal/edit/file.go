package edit

import (
	"cmp"
	"errors"
	"go/ast"
	"go/token"
	"slices"
	"sort"
	"strings"
)

// A File is a source file with its text, and with the fixes that it has accepted so far.
type File struct {
	*Index
	Syntax *ast.File

	tokens   *token.File
	source   []byte
	declared map[string]bool // every name that the file declares; nil until an import needs a name
	accepted accepted
}

// FileAt returns the file that holds pos. It fails if that cannot be edited: cgo, for one, shows analyzers a translation of the user's file.
func (x *Index) FileAt(pos token.Pos) (*File, error) {
	syntax, tokens := x.syntaxAt(pos), x.pass.Fset.File(pos)
	if x.pass.Fset.Position(pos).Filename != tokens.Name() {
		return nil, errors.New("the code goes through cgo or has a line directive")
	}
	if x.files[syntax] == nil {
		source, err := x.pass.ReadFile(tokens.Name())
		if err != nil || len(source) != tokens.Size() {
			return nil, errors.New("the file is not as it was parsed")
		}
		x.files[syntax] = &File{Index: x, Syntax: syntax, tokens: tokens, source: source}
	}
	return x.files[syntax], nil
}

// A Splice replaces a piece of source in a copy of it.
type Splice struct {
	From, To token.Pos
	Text     string
}

// Replacing returns the splice that puts text in the place of node.
func Replacing(node ast.Node, text string) Splice { return Splice{node.Pos(), node.End(), text} }

// Spliced returns the source between two positions with the splices that lie there. Of nested ones it takes the outer.
func (f *File) Spliced(from, to token.Pos, splices ...Splice) string {
	var text strings.Builder
	for _, s := range slices.SortedStableFunc(slices.Values(splices), func(a, b Splice) int { return cmp.Compare(a.From, b.From) }) {
		if from <= s.From && s.To <= to {
			text.WriteString(f.Between(from, s.From) + s.Text)
			from = s.To
		}
	}
	return text.String() + f.Between(from, to)
}

// Text returns the source of a node.
func (f *File) Text(node ast.Node) string { return f.Between(node.Pos(), node.End()) }

// Between returns the source between two positions, with plain line feeds.
func (f *File) Between(from, to token.Pos) string {
	return strings.ReplaceAll(string(f.source[f.tokens.Offset(from):f.tokens.Offset(to)]), "\r\n", "\n")
}

// Indent returns the white space at the start of the line that holds pos.
func (f *File) Indent(pos token.Pos) string {
	line := f.Between(f.lineStart(pos), pos)
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// StartWithComments returns the start of the comment on the lines just above node, or else of node.
func (f *File) StartWithComments(node ast.Node) token.Pos {
	if i := f.firstCommentFrom(node.Pos()); i > 0 && f.line(f.Syntax.Comments[i-1].End())+1 == f.line(node.Pos()) && f.startsLine(node.Pos()) {
		// The first comment of a group may trail the statement before.
		for _, comment := range f.Syntax.Comments[i-1].List {
			if f.startsLine(comment.Pos()) {
				return comment.Pos()
			}
		}
	}
	return node.Pos()
}

func (f *File) startsLine(pos token.Pos) bool {
	return strings.TrimSpace(f.Between(f.lineStart(pos), pos)) == ""
}

// EndWithComment returns the end of the comment that trails node on its line, or else of node.
func (f *File) EndWithComment(node ast.Node) token.Pos {
	end := f.lineEnd(node.End())
	if strings.HasPrefix(strings.TrimSpace(f.Between(node.End(), end)), "//") {
		return end
	}
	return node.End()
}

// Comments returns the comments that start between two positions.
func (f *File) Comments(from, to token.Pos) (comments []*ast.Comment) {
	for _, group := range f.Syntax.Comments[max(0, f.firstCommentFrom(from)-1):f.firstCommentFrom(to)] {
		for _, comment := range group.List {
			if from <= comment.Pos() && comment.Pos() < to {
				comments = append(comments, comment)
			}
		}
	}
	return comments
}

func (f *File) firstCommentFrom(pos token.Pos) int {
	return sort.Search(len(f.Syntax.Comments), func(i int) bool { return f.Syntax.Comments[i].Pos() >= pos })
}

func (f *File) line(pos token.Pos) int { return f.tokens.PositionFor(pos, false).Line }

func (f *File) lineStart(pos token.Pos) token.Pos { return f.tokens.LineStart(f.line(pos)) }

func (f *File) nextLine(pos token.Pos) token.Pos {
	if f.line(pos) == f.tokens.LineCount() {
		return f.Syntax.FileEnd
	}
	return f.tokens.LineStart(f.line(pos) + 1)
}

// lineEnd returns the position of the line break after pos.
func (f *File) lineEnd(pos token.Pos) token.Pos {
	rest := f.source[f.tokens.Offset(pos):f.tokens.Offset(f.nextLine(pos))]
	return pos + token.Pos(len(strings.TrimRight(string(rest), "\r\n")))
}
