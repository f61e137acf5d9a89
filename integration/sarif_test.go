package integration

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/git-pkgs/sarif"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

func TestSARIFFollowsTheSchema(t *testing.T) {
	schema, err := sarif.Schema()
	if err != nil {
		t.Fatal(err)
	}
	dir := operator(t)
	testmodule.Write(t, filepath.Join(dir, "broken", "broken.go"), "package broken\n\nvar _ = undefined\n")
	testmodule.Write(t, filepath.Join(dir, "sweep", "a b é.go"), "package sweep\n\n//lint:ignore listupdate\nvar _ int\n")
	for _, c := range []struct {
		pattern string
		code    int
		holds   []string
	}{
		{"./store", 0, []string{`"results": []`}},
		{"./...", 2, []string{`"artifactChanges"`, `"codeFlows"`, `"markdown"`, `"toolExecutionNotifications"`, "a%20b%20%C3%A9.go"}},
	} {
		stdout, _ := run(t, dir, c.code, ctrlvet, "-format=sarif", c.pattern)
		mustContain(t, stdout, c.holds...)
		var log map[string]any
		if err := json.Unmarshal([]byte(stdout), &log); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(log); err != nil {
			t.Error(err)
		}
		if log["version"] = "2"; schema.Validate(log) == nil {
			t.Error("the schema accepts a wrong version, so it checks nothing")
		}
	}
}
