package output

import (
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// The part of SARIF 2.1.0 that ctrlvet writes.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation        `json:"invocations"`
		BaseURIs    map[string]sarifArtifact `json:"originalUriBaseIds"`
		ColumnKind  string                   `json:"columnKind"`
		Results     []sarifResult            `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		URI     string      `json:"informationUri"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID      string    `json:"id"`
		Short   sarifText `json:"shortDescription"`
		Full    sarifText `json:"fullDescription"`
		Help    sarifText `json:"help"`
		HelpURI string    `json:"helpUri,omitempty"`
	}
	sarifText struct {
		Text     string `json:"text"`
		Markdown string `json:"markdown,omitempty"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifResult struct {
		RuleID    string `json:"ruleId"`
		RuleIndex int    `json:"ruleIndex"`
		sarifNotification
		Fingerprints sarifFingerprints `json:"partialFingerprints,omitzero"`
		Fixes        []sarifFix        `json:"fixes,omitempty"`
		CodeFlows    []sarifCodeFlow   `json:"codeFlows,omitempty"`
		Properties   sarifProperties   `json:"properties,omitzero"`
	}
	sarifFingerprints struct {
		V1 string `json:"ctrlvet/v1"`
	}
	sarifProperties struct {
		NoFix string `json:"noFix"`
	}
	sarifCodeFlow struct {
		Threads []sarifThreadFlow `json:"threadFlows"`
	}
	sarifThreadFlow struct {
		Steps []sarifStep `json:"locations"`
	}
	sarifStep struct {
		Location sarifLocation `json:"location"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact sarifArtifact `json:"artifactLocation"`
			Region   sarifRegion   `json:"region"`
		} `json:"physicalLocation"`
		Message sarifText `json:"message,omitzero"`
	}
	sarifArtifact struct {
		URI  string `json:"uri"`
		Base string `json:"uriBaseId,omitempty"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn,omitempty"`
		EndLine     int `json:"endLine"`
		EndColumn   int `json:"endColumn,omitempty"`
	}
	sarifFix struct {
		Description sarifText     `json:"description"`
		Changes     []sarifChange `json:"artifactChanges"`
	}
	sarifChange struct {
		Artifact     sarifArtifact      `json:"artifactLocation"`
		Replacements []sarifReplacement `json:"replacements"`
	}
	sarifReplacement struct {
		Deleted  sarifRegion `json:"deletedRegion"`
		Inserted sarifText   `json:"insertedContent"`
	}
)

const sourceRoot = "%SRCROOT%"

func sarif(w io.Writer, r *Report) error {
	root := repositoryRoot(r.Dir)
	run := sarifRun{
		BaseURIs:   map[string]sarifArtifact{sourceRoot: {URI: strings.TrimSuffix(fileURI(root), "/") + "/"}},
		ColumnKind: "unicodeCodePoints",
		Results:    []sarifResult{},
	}
	run.Tool.Driver = sarifDriver{Name: "ctrlvet", Version: r.Version, URI: "https://github.com/ctrlvet/ctrlvet"}
	for _, rule := range r.Rules {
		summary := sarifText{Text: Summary(rule)}
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{rule.Name, summary, summary, sarifText{rule.Doc, rule.Doc}, rule.URL})
	}
	var trouble []sarifNotification
	for _, problem := range r.Problems() {
		trouble = append(trouble, sarifNotification{Level: "error", Message: sarifMessage(problem.String())})
	}
	for _, f := range r.Findings {
		note := sarifNotification{f.Level.Severity(), sarifMessage(bareMessage(f)), []sarifLocation{locate(root, f)}}
		if IsUnchecked(f) {
			trouble = append(trouble, note)
			continue
		}
		index := slices.IndexFunc(r.Rules, func(rule *analysis.Analyzer) bool { return rule.Name == f.Rule })
		run.Results = append(run.Results, sarifResult{f.Rule, index, note, sarifFingerprints{f.Fingerprint}, sarifFixes(root, f.Fix), codeFlows(root, f.Trace), sarifProperties{f.NoFix}})
	}
	invocation := sarifInvocation{len(trouble) == 0, trouble}
	for _, note := range r.omissionNotes() {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{Level: "note", Message: sarifMessage(note.String())})
	}
	run.Invocations = []sarifInvocation{invocation}
	return writeJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

// In a message, SARIF reads {0} as a placeholder and [text](target) as a link.
var (
	escapeBraces   = strings.NewReplacer("{", "{{", "}", "}}")
	escapeBrackets = strings.NewReplacer("[", `\[`, "]", `\]`)
)

func sarifMessage(text string) sarifText {
	if strings.Contains(text, "](") { // elsewhere, viewers show the backslashes
		text = escapeBrackets.Replace(text)
	}
	return sarifText{Text: escapeBraces.Replace(text)}
}

func locate(root string, f check.Finding) (location sarifLocation) {
	start, end := characterColumns(f)
	location.Physical.Artifact = artifact(root, f.Start.Filename)
	location.Physical.Region = sarifRegion{f.Start.Line, start, f.End.Line, end}
	return location
}

func codeFlows(root string, trace []check.Step) []sarifCodeFlow {
	if len(trace) == 0 {
		return nil
	}
	var thread sarifThreadFlow
	for _, step := range trace {
		line := step.Pos.Line
		location := sarifLocation{Message: sarifMessage(step.Note)}
		location.Physical.Artifact = artifact(root, step.Pos.File)
		location.Physical.Region = sarifRegion{StartLine: line, StartColumn: characterColumn(step.File, line, step.Pos.Column), EndLine: line}
		thread.Steps = append(thread.Steps, sarifStep{location})
	}
	return []sarifCodeFlow{{[]sarifThreadFlow{thread}}}
}

func sarifFixes(root string, fix *check.Fix) []sarifFix {
	if fix == nil {
		return nil
	}
	place := func(offset int) (line, column int) {
		line, column = fix.File.Position(offset)
		return line, characterColumn(fix.File, line, column)
	}
	change := sarifChange{Artifact: artifact(root, fix.File.Name)}
	for _, e := range fix.Edits {
		var region sarifRegion
		region.StartLine, region.StartColumn = place(e.Start)
		region.EndLine, region.EndColumn = place(e.End)
		change.Replacements = append(change.Replacements, sarifReplacement{region, sarifText{Text: e.New}})
	}
	return []sarifFix{{sarifMessage(fix.Message), []sarifChange{change}}}
}

func artifact(root, file string) sarifArtifact {
	path := paths.Relative(root, file)
	if filepath.IsAbs(path) {
		return sarifArtifact{URI: fileURI(path)}
	}
	return sarifArtifact{(&url.URL{Path: filepath.ToSlash(path)}).String(), sourceRoot}
}

func fileURI(path string) string {
	// A Windows path starts with its drive, not with a slash.
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
