package rbac

import (
	"bytes"
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/marker"
	"github.com/ctrlvet/ctrlvet/internal/patch"
	"github.com/ctrlvet/ctrlvet/internal/project"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// A flaw is why a marker grants nothing. The misplaced markers of one comment share theirs.
type flaw struct {
	At           project.Span
	What, Advice string
	Fix          *rewrite.CommentFix
	NoFix        string
}

// checkMarkers reports the markers that grant nothing. One package cannot tell whether the right is missed, so they are warnings here.
func checkMarkers(pass *finding.Pass) {
	for _, file := range pass.Files {
		if strings.HasSuffix(pass.Fset.File(file.Pos()).Name(), "_test.go") { // controller-gen is not meant to read it
			continue
		}
		for _, use := range marker.Find(file, marker.RBAC) {
			f := flawOf(pass.Pass, file, use)
			if f.What == "" || f.At.Start != pass.Fset.File(use.Pos).Offset(use.Pos) {
				continue
			}
			found := finding.Finding{At: extent{use.Pos, use.End}, Level: finding.Warning, CommentFix: f.Fix}
			found.Message = f.What + ", so the role lacks these rights unless they are also granted elsewhere; " + f.Advice
			if f.Fix == nil {
				found.Fix = rewrite.None(f.NoFix)
			}
			pass.Add(found)
		}
	}
}

func flawOf(pass *analysis.Pass, file *ast.File, use marker.Use) flaw {
	if use.Skipped != "" {
		return misplacement(pass, file.Comments[slices.IndexFunc(file.Comments, func(group *ast.CommentGroup) bool { return group.End() >= use.End })], use)
	}
	flaws, source := marker.Flaws(use), pass.Fset.File(use.Pos)
	if len(flaws) == 0 {
		return flaw{}
	}
	f := flaw{
		At: project.SpanOf(pass.Fset, extent{use.Pos, use.End}), What: "a part of this marker matches no request, as " + flaws[0].Reason, Advice: "mend it",
		Fix: &rewrite.CommentFix{Description: "Mend the marker. " + regenerate, File: source.Name()},
	}
	for _, part := range flaws {
		if part.Meant == nil {
			f.Fix, f.NoFix = nil, "only the author knows what is meant"
			break
		}
		f.Fix.Edits = append(f.Fix.Edits, patch.Edit{Start: source.Offset(part.Pos), End: source.Offset(part.End), New: use.Argument(part.Argument).Spelling(part.Meant...)})
	}
	return f
}

func isRBAC(c *ast.Comment) bool {
	return strings.HasPrefix(strings.TrimLeft(c.Text, "/* \t\n"), "+kubebuilder:rbac:")
}

// isBound reports whether a comment means something else once it is parted from its declaration.
func isBound(c *ast.Comment) bool {
	return !isRBAC(c) && (strings.HasPrefix(strings.TrimLeft(c.Text, "/ \t"), "+") || strings.HasPrefix(c.Text, "//go:") || strings.Contains(c.Text, "lint"))
}

// misplacement has a fix for markers in a doc comment, which parts them from the rest.
func misplacement(pass *analysis.Pass, block *ast.CommentGroup, use marker.Use) flaw {
	f := flaw{
		At: project.SpanOf(pass.Fset, extent{use.Pos, use.End}), What: "controller-gen skips this marker, as " + use.Skipped,
		Advice: "put it in a top-level comment of its own", NoFix: "only the author can say where the comment belongs",
	}
	first, last := slices.IndexFunc(block.List, isRBAC), len(block.List)-1
	if first < 0 {
		return f
	}
	for !isRBAC(block.List[last]) {
		last--
	}
	f.At = project.SpanOf(pass.Fset, block.List[first])
	src, err := pass.ReadFile(f.At.File)
	if err != nil || !use.InDoc || use.OfType != nil || slices.ContainsFunc(block.List[first:last], isBound) {
		return f
	}
	source := pass.Fset.File(use.Pos)
	start, end := source.Offset(block.Pos()), source.Offset(block.List[last].End())
	edit := patch.Edit{Start: end, End: end, New: "\n"}
	if doc := bytes.TrimSuffix(bytes.TrimSpace(src[start:f.At.Start]), []byte("\n//")); len(doc) > 0 { // the text above the markers stays the doc comment
		edit = patch.Edit{Start: start, End: end, New: string(src[f.At.Start:end]) + "\n\n" + string(doc)}
	}
	f.Fix, f.NoFix = &rewrite.CommentFix{Description: "Part the markers from the doc comment. " + regenerate, File: f.At.File, Edits: []patch.Edit{edit}}, ""
	return f
}
