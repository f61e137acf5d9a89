package main

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/config"
)

func TestTakeSettings(t *testing.T) {
	for flags, want := range map[string]config.Settings{
		"":                                {},
		"-strict":                         {Strict: []string{"all"}},
		"-strict -strict=false":           {Strict: []string{}},
		"-baseline=false -unused-ignores": {Baseline: new(false), UnusedIgnores: new(true)},
		"--strict=patchbase,mutatefn":     {Strict: []string{"patchbase", "mutatefn"}},
		"-listupdate=false":               {Disable: []string{"listupdate"}},
		"-severity=error":                 {Severity: config.Error},
		"-severity error":                 {Severity: config.Error},
		"-listupdate":                     {Enable: []string{"listupdate"}},
		"-enable patchbase,mutatefn -disable=mutatefn": {Enable: []string{"patchbase", "mutatefn"}, Disable: []string{"mutatefn"}},
	} {
		got, rest, err := takeSettings(strings.Fields("-json " + flags + " -c 1 vet.cfg"))
		if err != nil || !reflect.DeepEqual(got, want) || !slices.Equal(rest, []string{"-json", "-c", "1", "vet.cfg"}) {
			t.Errorf("%q gave %+v, %q, %v; want %+v", flags, got, rest, err, want)
		}
	}
	if _, _, err := takeSettings([]string{"-listupdate=maybe"}); err == nil {
		t.Error("a value that is no boolean was accepted")
	}
}
