package check

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// A Step is a step of a finding's trace.
type Step struct {
	finding.Step
	// File is nil where the step is not in a Go file of the user's packages or a manifest.
	File *File
}

// attachSources gives each step its file. Of the other packages' sources nothing is kept,
// so they are read again. Only the loaded ones are: a line directive can name any path.
func attachSources(findings []Finding, loaded map[string]bool, read func(string) ([]byte, error)) {
	files := map[string]*File{}
	for _, f := range findings {
		if f.File != nil {
			files[f.File.Name] = f.File
		}
	}
	for n := range findings {
		f := &findings[n]
		f.Trace = slices.Clone(f.Trace) // it is an outcome's
		for i, step := range f.Trace {
			name := step.Pos.File
			if files[name] == nil && loaded[name] {
				if content, err := read(name); err == nil { // else the step is shown without its line
					files[name] = &File{Name: name, Content: content}
				}
			}
			f.Trace[i].File = files[name]
		}
	}
}
