package output

import (
	"encoding/json"
	"go/token"
	"io"
)

// The types of go vet's JSON output, with the fields severity and no_fix added.
type (
	vetDiagnostic struct {
		Category       string       `json:"category,omitempty"`
		Posn           string       `json:"posn"`
		End            string       `json:"end"`
		Message        string       `json:"message"`
		Severity       string       `json:"severity"`
		SuggestedFixes []vetFix     `json:"suggested_fixes,omitempty"`
		NoFix          string       `json:"no_fix,omitempty"`
		Related        []vetRelated `json:"related,omitempty"`
	}
	vetRelated struct {
		Posn    string `json:"posn"`
		End     string `json:"end"`
		Message string `json:"message"`
	}
	vetFix struct {
		Message string    `json:"message"`
		Edits   []vetEdit `json:"edits"`
	}
	vetEdit struct {
		Filename string `json:"filename"`
		Start    int    `json:"start"`
		End      int    `json:"end"`
		New      string `json:"new"`
	}
	vetError struct {
		Error string `json:"error"`
	}
)

// vetJSON prints one object that maps a package and an analyzer to a list of diagnostics or an error.
func vetJSON(w io.Writer, r *Report) error {
	tree := map[string]map[string]any{}
	analyzersOf := func(pkg string) map[string]any {
		if tree[pkg] == nil {
			tree[pkg] = map[string]any{}
		}
		return tree[pkg]
	}
	for _, f := range r.Findings {
		d := vetDiagnostic{Category: f.Category, Posn: f.Start.String(), End: f.End.String(), Message: f.Message, Severity: f.Level.Severity(), NoFix: f.NoFix}
		for _, step := range f.Trace {
			posn := token.Position{Filename: step.Pos.File, Line: step.Pos.Line, Column: step.Pos.Column}.String()
			d.Related = append(d.Related, vetRelated{posn, posn, step.Note})
		}
		if f.Fix != nil {
			fix := vetFix{Message: f.Fix.Message}
			for _, e := range f.Fix.Edits {
				fix.Edits = append(fix.Edits, vetEdit{f.Fix.File.Name, e.Start, e.End, e.New})
			}
			d.SuggestedFixes = []vetFix{fix}
		}
		earlier, _ := analyzersOf(f.Package)[f.Rule].([]vetDiagnostic)
		tree[f.Package][f.Rule] = append(earlier, d)
	}
	for _, problem := range r.Problems() {
		for _, pkg := range problem.Packages {
			analyzersOf(pkg)["ctrlvet"] = vetError{problem.String()}
		}
	}
	return writeJSON(w, tree)
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "\t")
	return encoder.Encode(value)
}
