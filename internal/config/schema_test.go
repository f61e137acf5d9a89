package config_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/config"
	"github.com/ctrlvet/ctrlvet/internal/suite"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// TestSchemaNamesWhatTheParserKnows compares names. The integration tests put whole files to both.
func TestSchemaNamesWhatTheParserKnows(t *testing.T) {
	type node struct {
		Properties           map[string]any
		Enum                 []any
		AdditionalProperties any
	}
	var schema struct {
		node
		Definitions map[string]node
	}
	if err := json.Unmarshal([]byte(testmodule.Read(t, "../../docs/ctrlvet.schema.json")), &schema); err != nil {
		t.Fatal(err)
	}
	words := func(enum []any) (list []string) {
		for _, value := range enum {
			if word, ok := value.(string); ok {
				list = append(list, word)
			}
		}
		return list
	}
	top, inOverride := config.FileKeys()
	for name, c := range map[string]struct{ schema, parser []string }{
		"keys":          {slices.Collect(maps.Keys(schema.Properties)), append(top, "version", "overrides")},
		"override keys": {slices.Collect(maps.Keys(schema.Definitions["override"].Properties)), append(inOverride, "paths")},
		"rules":         {words(schema.Definitions["rule"].Enum), suite.Parser().Rules},
		"severities":    {words(schema.Definitions["severity"].Enum), config.Severities},
		"levels":        {words(schema.Definitions["rules"].AdditionalProperties.(map[string]any)["enum"].([]any)), config.Levels},
	} {
		if !slices.Equal(slices.Sorted(slices.Values(c.schema)), slices.Sorted(slices.Values(c.parser))) {
			t.Errorf("%s: the schema has %q, the parser %q", name, c.schema, c.parser)
		}
	}
}

func TestManualShowsAValidFileAndEveryKey(t *testing.T) {
	manual := testmodule.Read(t, "../../docs/configuration.md")
	top, _ := config.FileKeys()
	for _, key := range top {
		if !strings.Contains(manual, "| `"+key+"` |") {
			t.Errorf("the manual lacks %s", key)
		}
	}
	_, example, _ := strings.Cut(manual, "```yaml")
	example, _, _ = strings.Cut(example, "```")
	if resolver, dir := project(t, example); !strings.Contains(example, "overrides:") || errorOf(resolver, dir) != nil {
		t.Errorf("%v in\n%s", errorOf(resolver, dir), example)
	}
}
