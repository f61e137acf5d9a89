package config_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/config"
	"github.com/ctrlvet/ctrlvet/internal/suite"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// project returns a folder with a configuration, and its resolver under some flags.
func project(t *testing.T, content string, args ...string) (*config.Resolver, string) {
	t.Helper()
	dir := t.TempDir()
	testmodule.Write(t, filepath.Join(dir, ".ctrlvet.yaml"), content)
	var given config.Settings
	flags := flag.NewFlagSet("test", flag.ContinueOnError)
	suite.Parser().AddFlags(flags, config.CommandFlags, &given)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	resolver, err := suite.Parser().NewResolver(given)
	if err != nil {
		t.Fatal(err)
	}
	return resolver, dir
}

func errorOf(resolver *config.Resolver, dir string) error {
	_, err := resolver.For(filepath.Join(dir, "a.go"))
	return err
}

// describe spells out all that holds for a file, as far as the rules of the sample go.
func describe(t *testing.T, resolver *config.Resolver, dir, file string) string {
	t.Helper()
	policy, err := resolver.For(filepath.Join(dir, file))
	if err != nil {
		t.Fatal(err)
	}
	if policy.Excluded {
		return "excluded"
	}
	var words []string
	for _, rule := range []string{"listupdate", "patchlock", "patchbase", "lostwrite", "mutatefn", "stalewrite"} {
		if policy.Runs(rule) {
			words = append(words, strings.TrimSuffix(rule+"="+string(policy.Level(rule)), "=")+map[bool]string{true: "+strict"}[policy.IsStrict(rule)])
		}
	}
	tags, _ := resolver.Tags(filepath.Dir(filepath.Join(dir, file)))
	return fmt.Sprintf("%s warnings=%t unused=%t %s", words, policy.ShowsWarnings(), policy.ReportsUnusedIgnores(), tags)
}

func TestVersion1HoweverItIsSaved(t *testing.T) {
	sample := strings.ReplaceAll(testmodule.Read(t, "testdata/version1.yaml"), "\r\n", "\n")
	for name, content := range map[string]string{
		"as it is":         sample,
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"BOM":              "\uFEFF" + sample,
		"blank lines":      "\n" + strings.ReplaceAll(sample, "\n", "\n\n"),
		"no final newline": strings.TrimSpace(sample),
		"document markers": "---\n" + sample + "---\n",
	} {
		resolver, dir := project(t, content)
		for file, want := range map[string]string{
			"a.go":               "[listupdate+strict patchlock=error patchbase] warnings=true unused=true [e2e integration]",
			"x/legacy/a.go":      "[listupdate+strict patchlock=error patchbase] warnings=true unused=true [e2e integration]",
			"hack/a.go":          "[listupdate patchlock=warning] warnings=false unused=false [e2e integration]",
			"legacy/kept/a.go":   "[listupdate+strict lostwrite=on] warnings=false unused=false [e2e integration]",
			"third_party/x/a.go": "excluded",
			"api/a.pb.go":        "excluded",
		} {
			if got := describe(t, resolver, dir, file); got != want {
				t.Errorf("%s, %s:\ngot  %s\nwant %s", name, file, got, want)
			}
		}
	}
}

func TestFlagsWin(t *testing.T) {
	for flags, want := range map[string]string{
		"-enable=mutatefn,lostwrite":               "[lostwrite=off mutatefn] warnings=false unused=false [e2e integration]",
		"-disable=patchlock -strict":               "[listupdate+strict] warnings=false unused=false [e2e integration]",
		"-severity=warning -unused-ignores -tags=": "[listupdate patchlock=warning] warnings=true unused=true []",
		"-strict=patchlock -tags=a,b":              "[listupdate patchlock=warning+strict] warnings=false unused=false [a b]",
	} {
		resolver, dir := project(t, testmodule.Read(t, "testdata/version1.yaml"), strings.Fields(flags)...)
		if got := describe(t, resolver, dir, "hack/a.go"); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", flags, got, want)
		}
	}
	resolver, dir := project(t, "{enable: [listupdate], strict: true}", "-strict=false")
	if got := describe(t, resolver, dir, "a.go"); !strings.HasPrefix(got, "[listupdate] ") {
		t.Errorf("-strict=false: %s", got)
	}
}

func TestNearestFileInTheCheckoutHolds(t *testing.T) {
	resolver, dir := project(t, "enable: [listupdate]")
	testmodule.Write(t, filepath.Join(dir, "inner/.ctrlvet.yaml"), "{enable: [patchbase], exclude: [^old/]}")
	testmodule.Write(t, filepath.Join(dir, "blank/.ctrlvet.yaml"), "# nothing yet\n")
	testmodule.Write(t, filepath.Join(dir, "clone/.git"), "")
	for file, want := range map[string]string{
		"old/a.go": "[listupdate] ", "inner/x/a.go": "[patchbase] ", "inner/old/a.go": "excluded",
		"blank/a.go": "[listupdate patchlock ", "clone/x/a.go": "[listupdate patchlock ",
	} {
		if got := describe(t, resolver, dir, file); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", file, got, want)
		}
	}
	testmodule.Write(t, filepath.Join(dir, "slip/.ctrlvet.yml"), "strict: true")
	if err := errorOf(resolver, filepath.Join(dir, "slip")); err == nil || !strings.Contains(err.Error(), "rename this file to .ctrlvet.yaml") || resolver.Err() == nil {
		t.Errorf("a misnamed file gave %v", err)
	}
}

func TestFaults(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 8))
	}
	for _, c := range []struct{ content, want string }{
		{"strict: true\nexlude: [x]", `:2: unknown key "exlude"; did you mean exclude?`},
		{"\r\n\r\ndisable:\r\n  - patchlok\r\n", `:4: unknown rule "patchlok"; did you mean patchlock?`},
		{"rules:\n  ListUpdate: error", `:2: unknown rule "ListUpdate"; did you mean listupdate?`},
		{"rules: {listupdate: warn}", `:1: unknown level "warn"; did you mean warning?`},
		{"rules:\n  listupdate:", ":2: listupdate needs one of the levels error, warning, on, off"},
		{"rules:\n\tlistupdate: off", "indent with spaces"},
		{"rules: [listupdate]", ":1: rules must be a map"},
		{"severity: errors", `:1: unknown severity "errors"; did you mean error?`},
		{"enable: listupdate", ":1: enable must be a list of rules"},
		{"strict: yes", ":1: strict must be true, false or a list of rules"},
		{"unused-ignores: 1", ":1: unused-ignores must be true or false"},
		{"exclude: [test/**]", "not a glob"},
		{"exclude:\n  -\n", ":2: an empty pattern would match every file"},
		{"tags: ['a,b']", `:1: "a,b" is not one build tag`},
		{"baseline: false", ":1: baseline can only be a flag"},
		{"overrides:\n  - strict: true", ":2: this override has no paths"},
		{"overrides:\n  - path: [x]", `:2: unknown key "path"; did you mean paths?`},
		{"overrides:\n  - paths: [x]\n    tags: [a]", ":3: tags belongs at the top level"},
		{"overrides: [x]", ":1: an override must be keys with values"},
		{"strict: true\nstrict: false", ":2: strict is already set at line 1"},
		{"strict: true\n---\nseverity: error", ":2: a second YAML document"},
		{"- listupdate", ":1: the file must be keys with values"},
		{"strict: true\n\tseverity: error", ":2: found a tab character"},
		{"disable: [all]", ": every rule is disabled"},
		{"new-key: 1\nversion: 2", ":2: the file has version 2, and this ctrlvet reads only version 1; install a newer ctrlvet"},
		{"version: one", ":1: version must be 1"},
		{"strict: true\n<<<<<<< HEAD\nseverity: error\n=======\n>>>>>>> b\n", ":2: this is the marker of a merge conflict"},
		{strings.Repeat("# filler\n", 8<<10), ": the file is larger than the limit of 64 KiB"},
		{bomb, "with its aliases written out, the file is larger than the limit"},
		{"overrides: &loop [*loop]", "with its aliases written out"},
	} {
		resolver, dir := project(t, c.content)
		if err := errorOf(resolver, dir); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), ".ctrlvet.yaml:") {
			t.Errorf("%.60q gave %v, want %s", c.content, err, c.want)
		}
	}
}

func TestOverrideMaySwitchOnTheOnlyRule(t *testing.T) {
	resolver, dir := project(t, "{disable: [all], overrides: [{paths: [^new/], enable: [listupdate]}]}")
	if got := describe(t, resolver, dir, "new/a.go") + describe(t, resolver, dir, "a.go"); !strings.HasPrefix(got, "[listupdate] warnings=true unused=false [][] ") {
		t.Error(got)
	}
}
