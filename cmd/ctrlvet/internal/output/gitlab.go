package output

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// A gitlabIssue is an element of a GitLab Code Quality report.
type gitlabIssue struct {
	Description string `json:"description"`
	Check       string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

func gitlabCodeQuality(w io.Writer, r *Report) error {
	root := repositoryRoot(r.Dir)
	issues := []gitlabIssue{}
	uses := map[string]int{}
	add := func(issue gitlabIssue, file string, line int) {
		issue.Location.Path, issue.Location.Lines.Begin = filepath.ToSlash(paths.Relative(root, file)), line
		if issue.Fingerprint == "" {
			issue.Fingerprint = fmt.Sprintf("%.8x", sha256.Sum256([]byte(issue.Location.Path+"\x00"+issue.Description)))
		}
		// GitLab shows one issue for each fingerprint, and two modules may have the same path.
		if uses[issue.Fingerprint]++; uses[issue.Fingerprint] > 1 {
			issue.Fingerprint += fmt.Sprintf(":%d", uses[issue.Fingerprint])
		}
		issues = append(issues, issue)
	}
	for _, f := range r.Findings {
		severity := "minor"
		if f.Level == finding.Error {
			severity = "major"
		}
		add(gitlabIssue{Description: f.Message, Check: f.Rule, Fingerprint: f.Fingerprint, Severity: severity}, f.Start.Filename, f.Start.Line)
	}
	// Without these, the findings of a package that no longer compiles would only show as fixed.
	for _, failure := range r.Failures {
		file := cmp.Or(failure.Dir, r.Dir)
		if len(failure.Files) > 0 {
			file = failure.Files[0]
		}
		add(gitlabIssue{Description: r.subject(failure) + " could not be checked: " + r.errorLine(failure.Errors[0]), Check: "ctrlvet", Severity: "critical"}, file, 1)
	}
	return writeJSON(w, issues)
}
