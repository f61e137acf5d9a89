package main

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/analyzers"
)

func TestTakeRuleFlags(t *testing.T) {
	for flags, want := range map[string]analyzers.Options{
		"":                       {},
		"-strict":                {Strict: []string{"all"}},
		"-strict -strict=false":  {},
		"--strict=a,b":           {Strict: []string{"a", "b"}},
		"-listupdate=false":      {Disable: []string{"listupdate"}},
		"-severity=error":        {Severity: analyzers.SeverityError},
		"-severity error":        {Severity: analyzers.SeverityError},
		"-listupdate":            {Enable: []string{"listupdate"}},
		"-enable a,b -disable=b": {Enable: []string{"a", "b"}, Disable: []string{"b"}},
	} {
		got, rest, err := takeRuleFlags(strings.Fields("-json " + flags + " -c 1 vet.cfg"))
		if err != nil || !reflect.DeepEqual(got, want) || !slices.Equal(rest, []string{"-json", "-c", "1", "vet.cfg"}) {
			t.Errorf("%q gave %+v, %q, %v; want %+v", flags, got, rest, err, want)
		}
	}
	if _, _, err := takeRuleFlags([]string{"-listupdate=maybe"}); err == nil {
		t.Error("a value that is no boolean was accepted")
	}
}
