package check_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/load"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

const withIgnoredFiles = `
-- go.mod --
module example.com/m
-- a.go --
package m
-- a_test.go --
package m // test
-- tagged.go --
//go:build other

package m // on disk
-- tagged_test.go --
//go:build other

package m // tagged test
-- x_test.go --
package m_test // external
-- tagged_x_test.go --
//go:build other

package m_test // tagged external
`

// ignoredComments reports the last comment of each ignored file that has the package's name.
var ignoredComments = &analysis.Analyzer{Name: "ignored", Doc: "read ignored files", Run: func(pass *analysis.Pass) (any, error) {
	for _, name := range pass.IgnoredFiles {
		src, err := pass.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if _, comment, ok := strings.Cut(string(src), "package "+pass.Pkg.Name()+" // "); ok {
			pass.Reportf(pass.Files[0].Package, "%s", strings.TrimSpace(comment))
		}
	}
	if _, err := pass.ReadFile(pass.Module.GoMod); err == nil {
		pass.Reportf(pass.Files[0].Package, "a file of no package was read")
	}
	return nil, nil
}}

func TestAnalyzersReadIgnoredFiles(t *testing.T) {
	dir := testmodule.Extract(t, withIgnoredFiles)
	overlay := map[string][]byte{filepath.Join(dir, "tagged.go"): []byte("//go:build other\n\npackage m // in memory\n")}
	for tests, want := range map[bool][]string{
		true:  {"in memory", "tagged test", "tagged external"},
		false: {"in memory", "tagged test", "test"},
	} {
		result, err := check.Run(load.Config{Dir: dir, Patterns: []string{"."}, Tests: tests, Overlay: overlay}, []*analysis.Analyzer{ignoredComments}, nil)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range result.Findings {
			got = append(got, f.Message)
		}
		if !slices.Equal(got, want) || len(result.Failures) > 0 {
			t.Errorf("with tests %t: got %q and %v, want %q", tests, got, result.Failures, want)
		}
	}
}
