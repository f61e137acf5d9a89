package plugin

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/golangci/plugin-module-register/register"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

type yaml = map[string]any

func TestSettingsChooseRules(t *testing.T) {
	newPlugin, err := register.GetPlugin("ctrlvet")
	if err != nil {
		t.Fatal(err)
	}
	plugin, err := newPlugin(yaml{"enable": []any{"listupdate"}})
	if err != nil {
		t.Fatal(err)
	}
	suite, err := plugin.BuildAnalyzers()
	if err != nil || len(suite) != 2 || suite[0].Name != "listupdate" || suite[1].Name != "ctrlvet" {
		t.Errorf("got %v, %v", suite, err)
	}
}

func TestProjectFilesChangeTheAnalyzersNames(t *testing.T) {
	dir := testmodule.Extract(t, "-- go.mod --\nmodule example.com/m\n")
	t.Chdir(dir)
	seen := map[string]bool{}
	for _, step := range [][2]string{
		{"README", "no file of ctrlvet's"},
		{".ctrlvet.yaml", "strict: true"},
		{".ctrlvet.yaml", "strict: false"},
		{".ctrlvet-baseline", "version 1"},
		{"deep/below/.ctrlvet.yaml", "strict: true"},
	} {
		testmodule.Write(t, filepath.Join(dir, step[0]), step[1])
		plugin, err := newLinter(nil)
		if err != nil {
			t.Fatal(err)
		}
		names := fmt.Sprint(plugin)
		if seen[names] {
			t.Errorf("after writing %q, golangci-lint would answer from its cache", step)
		}
		seen[names] = true
	}
}

func TestBadSettings(t *testing.T) {
	for want, raw := range map[string]yaml{
		`unknown key "enabled"; did you mean enable?`:       {"enabled": []any{"listupdate"}},
		`unknown rule "listupdat"`:                          {"strict": []any{"listupdat"}},
		"strict must be true, false":                        {"strict": "yes"},
		"enable must be a list of rules":                    {"enable": "listupdate"},
		`unknown severity "errors"`:                         {"severity": "errors"},
		"exclude belongs at the top level of .ctrlvet.yaml": {"exclude": []any{"x"}},
		"every rule is disabled":                            {"disable": []any{"all"}},
	} {
		if _, err := newLinter(raw); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want %s", raw, err, want)
		}
	}
}
