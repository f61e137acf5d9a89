package proof

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A finding is one report by ctrlvet, in proofs/FOLDER/PKG.
type finding struct {
	folder, pkg, function   string
	position, rule, message string
	fixable                 bool
}

func (f finding) String() string { return f.position + ": " + f.message }

type findings []finding

// in returns the findings, by any rule, in one function of a folder's faulty package.
func (all findings) in(folder, function string) findings {
	return slices.DeleteFunc(slices.Clone(all), func(f finding) bool {
		return f.folder != folder || f.pkg != faultyPackage || f.function != function
	})
}

// parseFindings reads the output of "ctrlvet -json".
func parseFindings(t *testing.T, data []byte) findings {
	var byPackageAndRule map[string]map[string][]struct {
		Posn, Message string
		Fixes         []json.RawMessage `json:"suggested_fixes"`
	}
	must(t, json.Unmarshal(data, &byPackageAndRule))
	var all findings
	for pkg, byRule := range byPackageAndRule {
		for rule, diagnostics := range byRule {
			for _, d := range diagnostics {
				all = append(all, finding{
					folder: path.Base(path.Dir(pkg)), pkg: path.Base(pkg), function: functionAt(t, d.Posn),
					position: d.Posn, rule: rule, message: d.Message, fixable: len(d.Fixes) > 0,
				})
			}
		}
	}
	return all
}

var fileLineColumn = regexp.MustCompile(`^(.+):(\d+):\d+$`)

// functionAt names the declaration around a position as "Func" or "Type.Method".
func functionAt(t *testing.T, position string) string {
	parts := fileLineColumn.FindStringSubmatch(position)
	if parts == nil {
		t.Fatalf("%q is not file:line:column", position)
	}
	line, err := strconv.Atoi(parts[2])
	must(t, err)
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, parts[1], nil, parser.SkipObjectResolution)
	must(t, err)
	for _, decl := range file.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || line < fset.Position(fn.Pos()).Line || line > fset.Position(fn.End()).Line {
			continue
		}
		if fn.Recv == nil {
			return fn.Name.Name
		}
		return fmt.Sprintf("%s.%s", strings.TrimPrefix(types.ExprString(fn.Recv.List[0].Type), "*"), fn.Name)
	}
	return ""
}
