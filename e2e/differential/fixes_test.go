package differential

import (
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/verdict"
)

// applyFixes runs ctrlvet, and checks what can be told of a fix without running it.
func applyFixes(t *testing.T, w workspace, rules []string, trials []*trial) {
	c := findCtrlvet(t)
	enable := "-enable=" + strings.Join(rules, ",") // A rule that has no cores must not touch the programs.
	before := c.check(t, w, enable)
	for _, tr := range trials {
		tr.findings = before.findings(t, tr)
	}
	after := c.check(t, w, enable, "-fix")
	for _, tr := range trials {
		offered := slices.IndexFunc(tr.findings, finding.hasFix)
		switch code := readFile(t, w.fileOf(tr)); {
		case code != tr.Original:
			tr.fixed = code
			tr.checkComments()
			tr.checkFindingsEnded(after.findings(t, tr))
		case offered >= 0:
			// The other drivers would have applied it.
			tr.fixed = applyEdits(tr.Original, tr.findings[offered].Fixes[0].Edits)
			tr.blame(verdict.Compiles, "-fix refuses the fix that -json offers: "+lineAbout(tr, after.stderr))
		}
	}
}

func applyEdits(code string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return a.Start - b.Start })
	for _, e := range slices.Backward(edits) {
		code = code[:e.Start] + e.New + code[e.End:]
	}
	return code
}

// lineAbout returns what a tool has said about the trial's file.
func lineAbout(tr *trial, output string) string {
	return regexp.MustCompile(`\b` + tr.Name + `\.go\b.*`).FindString(output)
}

// checkComments lets a fix drop only the comments that the intended version lacks: those that describe the defect.
func (tr *trial) checkComments() {
	intended, kept := comments(tr.Intended), comments(tr.fixed)
	for _, comment := range comments(tr.Original) {
		if slices.Contains(intended, comment) && !slices.Contains(kept, comment) {
			tr.blame(verdict.KeepsComments, "drops "+comment)
		}
	}
}

func comments(code string) []string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, scanner.ScanComments)
	var found []string
	for {
		switch _, kind, text := s.Scan(); kind {
		case token.EOF:
			return found
		case token.COMMENT:
			found = append(found, strings.Join(strings.Fields(text), " ")) // A fix may indent it.
		}
	}
}

// checkFindingsEnded goes by the message, because under -strict a rule may have something milder to say of the fixed code.
func (tr *trial) checkFindingsEnded(remaining []finding) {
	for _, f := range tr.findings {
		sameMessage := func(other finding) bool { return withoutNumbers(other.Message) == withoutNumbers(f.Message) }
		unfixedTwin := slices.ContainsFunc(tr.findings, func(other finding) bool { return sameMessage(other) && !other.hasFix() })
		if !unfixedTwin && slices.ContainsFunc(remaining, sameMessage) {
			tr.blame(verdict.EndsFinding, "still reported: "+f.Message)
		}
	}
}

var number = regexp.MustCompile(`\d+`)

// withoutNumbers hides the line numbers, which a fix shifts.
func withoutNumbers(message string) string { return number.ReplaceAllString(message, "") }
