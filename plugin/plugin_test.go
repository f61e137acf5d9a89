package plugin

import (
	"slices"
	"strings"
	"testing"

	"github.com/golangci/plugin-module-register/register"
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

func TestStrictIsABooleanOrAList(t *testing.T) {
	for _, c := range []struct {
		strict any
		want   []string
	}{{nil, nil}, {false, nil}, {true, []string{"all"}}, {[]any{"listupdate"}, []string{"listupdate"}}} {
		if got, err := (settings{Strict: c.strict}).strictRules(); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("strict: %v gave %v, %v", c.strict, got, err)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for want, raw := range map[string]yaml{
		`unknown field "enabled"`:      {"enabled": []any{"listupdate"}},
		`unknown rule "listupdat"`:     {"strict": []any{"listupdat"}},
		"strict must be true, false":   {"strict": "yes"},
		"the lists enable and disable": {"enable": "listupdate"},
		`unknown severity "errors"`:    {"severity": "errors"},
		"every rule is disabled":       {"disable": []any{"all"}},
	} {
		if _, err := newLinter(raw); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want %s", raw, err, want)
		}
	}
}
