package baseline

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/edit"
)

// A Kind is what stays of a finding when lines move, variables are renamed and
// messages are reworded. Baselines store it, so its spelling must never change.
type Kind struct {
	Function string // "Type.Method", a function, or "-" outside any
	Rule     string
	Subject  string // what the code does, such as "Update(Deployment)"
}

// An Entry identifies one finding.
type Entry struct {
	File string // the whole path
	Kind
	// Fingerprint is a hash of the package and the kind, and a number that counts the findings which share both.
	Fingerprint string
	// Level and Context decide between findings of one kind. Either may change, but not both.
	Level   string // as the rule grades it: error, warning or strict
	Context string // a hash of the nearby code
}

// Describe returns the entry, without file, level and fingerprint, of a finding on some code or on a comment.
func Describe(info *types.Info, file *ast.File, rule string, at analysis.Range) Entry {
	path, _ := astutil.PathEnclosingInterval(file, at.Pos(), at.End())
	if comment, ok := at.(*ast.Comment); ok {
		return Entry{Kind: Kind{functionOf(path), rule, "comment"}, Context: hash(strings.Fields(comment.Text)...)[:6]}
	}
	return Entry{Kind: Kind{functionOf(path), rule, subjectOf(info, path[0])}, Context: contextOf(info, path)}
}

func functionOf(path []ast.Node) string {
	for _, node := range path {
		if decl, ok := node.(*ast.FuncDecl); ok {
			if decl.Recv != nil && len(decl.Recv.List) > 0 {
				for part := range ast.Preorder(decl.Recv.List[0].Type) {
					if name, ok := part.(*ast.Ident); ok {
						return name.Name + "." + decl.Name.Name
					}
				}
			}
			return decl.Name.Name
		}
	}
	return "-"
}

func subjectOf(info *types.Info, node ast.Node) string {
	switch node := node.(type) {
	case *ast.ExprStmt:
		return subjectOf(info, node.X)
	case *ast.CallExpr:
		name := "call"
		switch callee := typeutil.Callee(info, node).(type) {
		case *types.Func, *types.Builtin:
			name = callee.Name()
		}
		return name + "(" + firstNamedType(info, node.Args) + ")"
	case *ast.AssignStmt:
		return subjectOf(info, node.Lhs[0])
	case *ast.IncDecStmt:
		return subjectOf(info, node.X)
	case *ast.IndexExpr:
		return subjectOf(info, node.X)
	case *ast.SelectorExpr:
		if info.Selections[node] != nil {
			return "." + node.Sel.Name
		}
	case *ast.ReturnStmt:
		return "return"
	}
	return "-"
}

// firstNamedType names the type of the object that a call is about.
func firstNamedType(info *types.Info, args []ast.Expr) string {
	for _, arg := range args {
		t := types.Unalias(info.TypeOf(arg))
		if pointer, ok := t.(*types.Pointer); ok {
			t = types.Unalias(pointer.Elem())
		}
		if named, ok := t.(*types.Named); ok && named.String() != "context.Context" {
			return named.Obj().Name()
		}
	}
	return ""
}

// contextOf hashes the words of the finding's statement and of the one before it,
// except the names of variables and what stands in their blocks.
func contextOf(info *types.Info, path []ast.Node) string {
	var words []string
	for _, statement := range nearbyStatements(path) {
		ast.Inspect(statement, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.BlockStmt:
				return false
			case *ast.BasicLit:
				words = append(words, strings.ToLower(node.Value)) // gofmt turns 0XFF into 0xFF
			case *ast.Ident:
				switch object := info.Uses[node].(type) {
				case *types.Func, *types.TypeName, *types.Const:
					words = append(words, node.Name)
				case *types.Var:
					if object.IsField() {
						words = append(words, node.Name)
					}
				}
			}
			return true
		})
	}
	return hash(words...)[:6]
}

func nearbyStatements(path []ast.Node) []ast.Stmt {
	for i, parent := range path[1:] {
		list := edit.StatementsOf(parent)
		if at := slices.IndexFunc(list, func(s ast.Stmt) bool { return s == path[i] }); at >= 0 {
			return list[max(at-1, 0) : at+1]
		}
	}
	return nil
}

// number gives a fingerprint to each of a package's findings that has none, passing over those that are reserved.
func number(importPath string, findings []*Entry, reserved []Entry) {
	taken := map[string]bool{}
	for _, e := range reserved {
		taken[e.Fingerprint] = true
	}
	counts := map[Kind]int{}
	for _, f := range findings {
		for f.Fingerprint == "" {
			counts[f.Kind]++
			if next := fmt.Sprintf("%.16s:%d", hash(importPath, f.Function, f.Rule, f.Subject), counts[f.Kind]); !taken[next] {
				f.Fingerprint = next
			}
		}
	}
}

func hash(words ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(words, "\x00"))))
}
