package flow

import (
	"go/ast"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// InTestFile reports whether pos is in a _test.go file.
func (p *Package) InTestFile(pos token.Pos) bool {
	return strings.HasSuffix(p.Fset.Position(pos).Filename, "_test.go")
}

// Level returns the level of a finding at pos that is reported by default outside tests, the code that
// supports them and the developers' own tools. Tests race with nobody, and their fake clients forgive what a server does not.
func (p *Package) Level(pos token.Pos) finding.Level {
	isTool := p.Types.Name() == "main" && toolFolder.MatchString(p.Folder())
	isFake := fakeFile.MatchString(filepath.Base(p.Fset.Position(pos).Filename))
	if p.InTestFile(pos) || isFake || isTool || testFolder.MatchString(p.Folder()) || slices.ContainsFunc(p.Files, func(file *ast.File) bool {
		return file.FileStart <= pos && pos <= file.FileEnd &&
			slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return testLibrary.MatchString(spec.Path.Value) })
	}) {
		return finding.Strict
	}
	return finding.Error
}

var (
	testFolder  = regexp.MustCompile(`(?i)/((\w+[-_])?tests?|testing|test-?(util|helper)s?|e2e|integ|fakes?|mocks?)(/|$)`)
	fakeFile    = regexp.MustCompile(`^(fake|mock)(_|\.go$)|_(fake|mock)\.go$`)
	toolFolder  = regexp.MustCompile(`^/(hack|tools)/`)
	testLibrary = regexp.MustCompile(`^"(testing"|github.com/onsi/|github.com/stretchr/testify/)`)
)
