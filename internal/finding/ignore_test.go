package finding_test

import (
	"fmt"
	"go/ast"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/config"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// literals returns a rule that reports every number, with that number as its message.
func literals(name string, level finding.Level) *finding.Rule {
	return &finding.Rule{Name: name, Check: func(pass *finding.Pass) {
		for node := range ast.Preorder(pass.Files[0]) {
			if number, ok := node.(*ast.BasicLit); ok {
				pass.Add(finding.Finding{At: number, Level: level, Message: number.Value, Fix: rewrite.None("it is a test")})
			}
		}
	}}
}

const nolints = `package p

func a() {
	_ = 1 //nolint:ctrlvet
	_ = 2
	//nolint:errcheck, CtrlVet // a reason
	// and more of it
	for range 3 {
		_ = 4
	}
	for range 5 { // nolint:ctrlvet
		_ = 6
	}
	_ = 7 //nolint
	_ = 8 //nolint:errcheck // not ctrlvet
	//nolint:ctrlvet

	_ = 9
}

//nolint:ctrlvet
func b() {
	_ = 10
}`

func TestNolint(t *testing.T) {
	numbers := func(c trial) (found []string) {
		c.rules = []*finding.Rule{literals("listupdate", finding.Error)}
		for _, message := range c.verdict(t) {
			found = append(found, strings.Fields(message)[1])
		}
		return found
	}
	for _, source := range []string{nolints, strings.ReplaceAll(nolints, "\n", "\r\n")} {
		if got := fmt.Sprint(numbers(trial{source: source})); got != "[2 6 7 8 9]" {
			t.Errorf("got %s", got)
		}
	}
	if got := numbers(trial{source: "//nolint:ctrlvet\n" + nolints}); got != nil {
		t.Errorf("a comment above the package clause left %s", got)
	}
	if got := numbers(trial{source: nolints, readsNolint: true}); len(got) != 10 {
		t.Errorf("golangci-lint would call a comment unused: it gets only %s", got)
	}
}

func TestUnusedIgnores(t *testing.T) {
	unused := func(name string) []string {
		return []string{fmt.Sprintf("warning: %q in this ignore comment silences nothing; remove it (ctrlvet)", name)}
	}
	asked := config.Settings{UnusedIgnores: new(true)}
	for _, c := range []struct {
		line  string
		given config.Settings
		yaml  string
		want  []string
	}{
		{"_ = true //lint:ignore listupdate why", config.Settings{}, "", nil},
		{"_ = true //lint:ignore listupdate why", asked, "", unused("listupdate")},
		{"_ = true //lint:ignore listupdate why", config.Settings{}, "unused-ignores: true", unused("listupdate")},
		{"_ = true //lint:file-ignore list* why", asked, "", unused("list*")},
		{"_ = true //nolint:errcheck,ctrlvet", asked, "", unused("ctrlvet")},
		{"_ = true //lint:ignore SA1019,* why", asked, "", nil},
		{"_ = 1 //lint:ignore listupdate,lostwrite why", asked, "", unused("lostwrite")},
		// These would be needed under other settings.
		{"_ = 1 //lint:ignore listupdate why", asked, "", nil},
		{"_ = 1 //lint:ignore listupdate why", asked, "disable: [listupdate]", nil},
		{"_ = 1 //nolint:ctrlvet", config.Settings{UnusedIgnores: new(true), Disable: []string{"listupdate"}}, "", nil},
	} {
		got := trial{
			source: "package p\n\nfunc a() {\n" + c.line + "\n}\n", given: c.given, files: map[string]string{".ctrlvet.yaml": c.yaml},
			rules: []*finding.Rule{literals("listupdate", finding.Strict), {Name: "lostwrite", Check: func(*finding.Pass) {}}},
		}.verdict(t)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s with %q: got %q, want %q", c.line, c.yaml, got, c.want)
		}
	}
}
