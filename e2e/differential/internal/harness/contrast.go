package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// difference describes the first place where two lists differ, if there is one.
func difference(verb string, got, want []string) string {
	if len(got) != len(want) {
		return fmt.Sprintf("%s %v, want %v", verb, got, want)
	}
	for i := range got {
		if got[i] != want[i] {
			return verb + " " + contrast(got[i], want[i])
		}
	}
	return ""
}

// contrast shows two values. Of JSON objects it shows only the fields that differ.
func contrast(got, want string) string {
	var gotObject, wantObject map[string]any
	if json.Unmarshal([]byte(got), &gotObject) != nil || json.Unmarshal([]byte(want), &wantObject) != nil {
		return fmt.Sprintf("%s, want %s", cmp.Or(got, "nothing"), cmp.Or(want, "nothing"))
	}
	return strings.Join(differingFields("", gotObject, wantObject), "; ")
}

func differingFields(path string, got, want any) []string {
	gotObject, gotIsObject := got.(map[string]any)
	wantObject, wantIsObject := want.(map[string]any)
	if !gotIsObject || !wantIsObject {
		if encode(got) == encode(want) {
			return nil
		}
		return []string{fmt.Sprintf("%s = %s, want %s", path, encode(got), encode(want))}
	}
	union := map[string]any{}
	maps.Copy(union, gotObject)
	maps.Copy(union, wantObject)
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(union)) {
		fields = append(fields, differingFields(path+"."+name, gotObject[name], wantObject[name])...)
	}
	return fields
}
