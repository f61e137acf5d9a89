package check

import (
	"go/token"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/patch"
)

// resolve turns diagnostics into findings, which outlive the unit.
func (r *unitRun) resolve(diagnostics []diagnostic) (findings []Finding) {
	for _, d := range diagnostics {
		finding := r.place(d)
		finding.Fix, finding.NoFix = r.fixOf(d)
		findings = append(findings, finding)
	}
	return findings
}

// place returns the finding without its fix.
func (r *unitRun) place(d diagnostic) Finding {
	unit := r.unit
	finding := Finding{
		Package: unit.ID, Rule: d.rule, Category: d.Category, Message: d.Message, Level: d.Level, NoFix: d.NoFix,
		Start: unit.Fset.Position(d.Pos), End: unit.Fset.Position(max(d.Pos, d.End)),
		Fingerprint: d.Entry.Fingerprint, Entry: d.Entry, OfProject: d.Conclusion != nil,
	}
	for _, step := range d.Trace {
		finding.Trace = append(finding.Trace, Step{Step: step})
	}
	if d.Pos.IsValid() {
		finding.File = r.fileAt(d.Pos)
	}
	// cgo's output is no file of the user's, but its line directives lead to one.
	if finding.Source = unit.Fset.PositionFor(d.Pos, false).Filename; !slices.Contains(unit.GoFiles, finding.Source) {
		finding.Source = finding.Start.Filename
	}
	return finding
}

// fixOf returns the fix of a diagnostic, which must lie in this unit, or else the reason why there is none.
func (r *unitRun) fixOf(d diagnostic) (fix *Fix, none string) {
	if !r.unit.FirstParty || len(d.SuggestedFixes) == 0 || len(d.SuggestedFixes[0].TextEdits) == 0 {
		return nil, d.NoFix
	}
	suggested := d.SuggestedFixes[0]
	fix = &Fix{Message: suggested.Message, File: r.fileAt(suggested.TextEdits[0].Pos)}
	for _, e := range suggested.TextEdits {
		if fix.File == nil || r.fileAt(e.Pos) != fix.File {
			return nil, "cgo or a line directive stands between this code and its file"
		}
		file := r.unit.Fset.File(e.Pos)
		fix.Edits = append(fix.Edits, patch.Edit{Start: file.Offset(e.Pos), End: file.Offset(max(e.Pos, e.End)), New: string(e.NewText)})
	}
	return fix, ""
}

func (r *unitRun) fileAt(pos token.Pos) *File {
	name := r.unit.Fset.File(pos).Name()
	if r.unit.Fset.Position(pos).Filename != name {
		return nil
	}
	if r.files[name] == nil {
		r.files[name] = &File{Name: name, Content: r.unit.Sources[name], ImportNames: map[string]string{}}
		for _, imported := range r.unit.Types.Imports() {
			r.files[name].ImportNames[imported.Path()] = imported.Name()
		}
	}
	return r.files[name]
}
