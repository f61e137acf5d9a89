package marker

import (
	"fmt"
	"go/parser"
	"go/token"
	"strings"
	"testing"
)

// find returns the uses in a file, whose first position is 1.
func find(t *testing.T, source string, d *Definition) []Use {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	return Find(file, d)
}

const rbacHead = "package p\n\n//  +kubebuilder:rbac:"

func TestArguments(t *testing.T) {
	for arguments, want := range map[string]string{
		`groups=core;"",verbs={get, "list"}`: `["" ""] ["get" "list"] <nil>`,
		"verbs=a,verbs=`b;c`":                `[] ["b;c"] <nil>`,
		"groups=,verbs=get // why":           `[] ["get // why"] <nil>`,
		"verbs=get,list":                     `[] ["get"] "" stands where an equals sign after list should`,
		"verb=get":                           `[] [] there is no argument verb`,
		"groups=apps":                        `["apps"] [] verbs is missing`,
	} {
		u := find(t, rbacHead+arguments, RBAC)[0]
		if got := fmt.Sprintf("%q %q %v", u.Values("groups"), u.Values("verbs"), u.Err); got != want {
			t.Errorf("%s: got %s, want %s", arguments, got, want)
		}
	}
}

func TestAdding(t *testing.T) {
	for before, want := range map[string]string{
		"verbs=get,groups=a": "verbs=get;x;y,groups=a",
		`verbs={ "get" }`:    `verbs={ "get",x,y }`,
		"verbs={}":           "verbs={x,y}",
		"verbs=get;":         "verbs=get;x;y;",
	} {
		source := rbacHead + before
		pos, text := find(t, source, RBAC)[0].Argument("verbs").Adding("x", "y")
		if got := source[len(rbacHead):pos-1] + text + source[pos-1:]; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFlaws(t *testing.T) {
	for before, want := range map[string]string{
		`groups="",resources=pods;*/status,verbs=get;Use`: "",
		`groups=a,resources=b,verbs="get;list"`:           "groups=a,resources=b,verbs=get;list",
		`groups=a,resources={"b, c"},verbs=get`:           "groups=a,resources={b,c},verbs=get",
		"groups=,resources=b,verbs=get":                   `groups="",resources=b,verbs=get`,
		"groups=v1,resources=b,verbs=get":                 `groups="",resources=b,verbs=get`,
		"groups=apps/v1,resources=b,verbs=get":            "groups=apps,resources=b,verbs=get",
		"groups=a,resources=Pods,verbs=get":               "groups=a,resources=pods,verbs=get",
		"groups=apps ,resources=b,verbs=get":              "groups=apps,resources=b,verbs=get",
		"groups=a,resources=pods/*,verbs=get":             "no fix",
		"groups=a,resources=b,verbs=get // why":           "no fix",
	} {
		source, got := rbacHead+before, ""
		u := find(t, source, RBAC)[0]
		for _, flaw := range Flaws(u) {
			if got = "no fix"; flaw.Meant != nil {
				got = source[len(rbacHead):flaw.Pos-1] + u.Argument(flaw.Argument).Spelling(flaw.Meant...) + source[flaw.End-1:]
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", before, got, want)
		}
	}
}

func TestSkipped(t *testing.T) {
	const m = "// +kubebuilder:rbac:verbs=get\n"
	uses := find(t, "package p\n\n"+m+"\n"+m+"func f() {\n"+m+"}\n", RBAC)
	if !uses[0].Counts() || !uses[1].InDoc || uses[1].Counts() || uses[2].InDoc || !strings.Contains(uses[2].Skipped, "inside") {
		t.Errorf("got %+v", uses)
	}
}
