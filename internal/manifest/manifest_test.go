package manifest

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"golang.org/x/tools/txtar"
)

// read reads the files of a txtar archive. Paths in the result start with root.
func read(t *testing.T, archive string) (set *Set, root string) {
	t.Helper()
	root = t.TempDir()
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	if err == nil {
		err = os.CopyFS(root, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return Read(root, func(dir string) bool { return filepath.Base(dir) == "skipped" }, nil), root
}

// stored returns the set as a later run gets it.
func stored(t *testing.T, set *Set) (again *Set) {
	t.Helper()
	var buffer bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&buffer).Encode(set), gob.NewDecoder(&buffer).Decode(&again)); err != nil {
		t.Fatal(err)
	}
	return again
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func grants(rules []Rule) (all []string) {
	for _, r := range rules {
		all = append(all, fmt.Sprint(r.Groups, r.Resources, r.Verbs))
	}
	return all
}

const role = `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: manager}
rules:
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list]
`

func TestSpellings(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(role)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	for name, c := range map[string]struct {
		text string
		line int
	}{
		"plain":     {role, 5},
		"CRLF":      {strings.ReplaceAll("kind: Service\n---\n"+role, "\n", "\r\n"), 7},
		"CR":        {strings.ReplaceAll("kind: Service\n---\n"+role, "\n", "\r"), 7},
		"BOM":       {"\ufeff" + role, 5},
		"UTF-16":    {string(wide), 5},
		"documents": {"---\n# verbs\n--- # next\n" + role + "...\n---\n", 8},
		"directive": {"%YAML 1.1\n---\n" + role, 7},
		"list":      {"kind: List\nitems:\n- " + strings.ReplaceAll(role, "\n", "\n  "), 7},
		"typed":     {"kind: ClusterRoleList\nitems:\n- rules: [{apiGroups: [apps], resources: [deployments], verbs: [get, list]}]", 3},
		"JSON":      {`{"kind": "Role", "rules": [{"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list"]}]}`, 1},
		"merge":     {"x: &v [get, list]\na: &a {apiGroups: [apps], verbs: [no]}\nb: &b {apiGroups: [no], resources: [deployments]}\nkind: Role\nrules:\n- verbs: *v\n  <<: [*a, *b]", 6},
	} {
		root := t.TempDir()
		path := filepath.Join(root, "role.yml")
		set := Read(root, nil, map[string][]byte{path: []byte(c.text)})
		if len(set.Roles) != 1 || len(set.Unparsed) != 0 {
			t.Errorf("%s: got %d roles and unparsed %v", name, len(set.Roles), set.Unparsed)
			continue
		}
		equal(t, name, grants(set.Roles[0].Rules), []string{"[apps] [deployments] [get list]"})
		equal(t, name+" line", set.Roles[0].Rules[0].Line, c.line)
	}
}

func TestFolders(t *testing.T) {
	set, root := read(t, "-- a/b.yaml --\n-- c.yml --\n-- d.txt --\n-- .git/e.yaml --\n-- vendor/f.yaml --\n-- a/testdata/g.yaml --\n-- a/skipped/h.yaml --\n")
	equal(t, "files", set.Files, []string{filepath.Join(root, "a", "b.yaml"), filepath.Join(root, "c.yml")})
}

func TestNilIsEmpty(t *testing.T) {
	var set *Set
	_, _, status := set.StatusSubresource("g", "v1", "K")
	if status || set.WebhooksAt("/p") != nil || set.MightGrant("get", "", "pods") != nil || set.MightConfigure("/p") != nil {
		t.Error("a nil Set knows something")
	}
}

func TestAllows(t *testing.T) {
	for _, c := range []struct {
		granted, asked string
		want           bool
	}{
		{"pods", "pods", true}, {"*", "pods/status", true}, {"*/status", "pods/status", true}, {"pods/status", "pods/status", true},
		{"pods/*", "pods/status", false}, {"pods", "pods/status", false}, {"*/status", "pods", false}, {"Pods", "pods", false},
	} {
		rule := Rule{Groups: []string{""}, Resources: []string{c.granted}, Verbs: []string{"*"}}
		equal(t, c.granted+" for "+c.asked, rule.Allows("get", "", c.asked), c.want)
		equal(t, "another group", rule.Allows("get", "apps", c.asked), false)
	}
}

func TestRolesBindingsAndWorkloads(t *testing.T) {
	set, _ := read(t, `-- a.yaml --
kind: CronJob
metadata: {name: sweep}
spec: {jobTemplate: {spec: {template: {spec: {serviceAccountName: robot, containers: [{name: c, image: i, command: [/sweep], args: ["{{.Name}}"]}]}}}}}
---
kind: ClusterRoleBinding
roleRef: {kind: ClusterRole, name: manager}
subjects: [{kind: ServiceAccount, name: robot}]
---
kind: RoleBinding
roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: Group, name: "system:serviceaccounts"}]
---
kind: ClusterRole
metadata: {name: manager}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: "true"}}]}
---
kind: ClusterRole
metadata: {name: part, labels: {part: "true"}}
rules: [{apiGroups: [a], resources: [aggregated], verbs: [get]}]
---
kind: Role
metadata: {name: manager}
rules: [{apiGroups: [a], resources: [unbound], verbs: [get]}]
---
apiVersion: db.example.com/v1
kind: Role
rules: all
-- bundle.yaml --
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
spec:
  install:
    spec:
      permissions:
      - {serviceAccountName: robot, rules: [{apiGroups: [a], resources: [bundled], verbs: [get]}]}
      deployments:
      - {name: bundled, spec: {template: {spec: {serviceAccountName: robot}}}}
-- kustomization.yaml --
patches:
- {path: more.yaml, target: {kind: ClusterRole, name: manager}}
- {path: other.yaml, target: {kind: ClusterRole, name: other}}
- target: {kind: ClusterRole}
  patch: |
    - {op: add, path: /rules/-, value: {apiGroups: [a], resources: [inline], verbs: [get]}}
-- more.yaml --
- {op: add, path: /rules/0, value: {apiGroups: [a], resources: [patched], verbs: [get]}}
-- other.yaml --
- {op: replace, path: /rules, value: [{apiGroups: [a], resources: [other], verbs: [get]}]}
`)
	var granted []string
	for _, role := range set.Roles {
		for _, rule := range set.RulesOf(role) {
			granted = append(granted, role.Name+role.ServiceAccount+":"+rule.Resources[0])
		}
	}
	equal(t, "granted", granted, []string{"manager:aggregated", "part:aggregated", "manager:unbound", "robot:bundled", ":inline", "manager:patched", "other:other"})
	equal(t, "bound", []string{set.Bindings[0].Role, set.Bindings[0].Subjects[0].Name, set.Bindings[1].Role}, []string{"manager", "robot", "view"})
	equal(t, "unparsed", len(set.Unparsed), 0)
	equal(t, "accounts", []string{set.Workloads[0].ServiceAccount, set.Workloads[1].ServiceAccount}, []string{"robot", "robot"})
	equal(t, "command", set.Workloads[0].Containers[0].Command, []string{"/sweep"})
}

func TestStatusSubresource(t *testing.T) {
	crd := func(kind, rest string) string {
		return "---\nkind: CustomResourceDefinition\nspec:\n  group: g.io\n  names: {kind: " + kind + ", plural: p}\n" + rest
	}
	set, _ := read(t, "-- crds.yaml --\n"+crd("New", `  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: "{{ not a template }}"
# a comment

        subresources: {status: {}}
  - name: v2
    schema:
      openAPIV3Schema:
        type: object
    subresources:
      status: {}
`)+crd("Old", "  version: v1\n  subresources: {status: {}}\n")+crd("Torn", "  version: v1\n")+crd("Torn", "  version: v1\n  subresources: {status: {}}\n")+crd("Charted", "  version: v1\n")+
		"-- anchored.yaml --\n"+crd("Anchored", "  validation:\n    openAPIV3Schema:\n      x: &empty {}\n  version: v1\n  subresources: {status: *empty}\n")+
		"-- chart.yaml --\n{{- if .Values.crds }}\n"+crd("Charted", "  subresources: {status: {}}\n{{- end }}\n"))
	for name, want := range map[string]string{
		"New v1": "7 false true", "New v2": "19 true true", "New v3": "0 false false", "New ": "0 false false",
		"Old v1": "26 true true", "Torn v1": "0 false false", "Charted v1": "0 false false", "Anchored v1": "8 true true",
	} {
		kind, version, _ := strings.Cut(name, " ")
		at, has, known := set.StatusSubresource("g.io", version, kind)
		equal(t, name, fmt.Sprint(at.Line, has, known), want)
	}
}

func TestWebhooks(t *testing.T) {
	set, root := read(t, `-- hooks.yaml --
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingWebhookConfiguration
webhooks:
- clientConfig: {service: {path: /a}}
  rules: [{operations: [CREATE], apiGroups: [""], resources: [pods]}]
- clientConfig: {service: {path: /a}}
  rules: [{operations: [DELETE]}]
- name: patch
  namespaceSelector: {}
-- chart.yaml --
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ .Release.Name }}
webhooks:
{{- if .Values.hooks }}
- clientConfig: {service: {path: /b}}
  rules: [{operations: [CREATE], apiGroups: [""], resources: [pods]}]
`)
	hook := set.WebhooksAt("/a")[0]
	equal(t, "position", hook.Position, Position{filepath.Join(root, "hooks.yaml"), 4, 3})
	equal(t, "calls", []bool{hook.Mutating, hook.Receives("create"), hook.Receives("UPDATE")}, []bool{true, true, false})
	equal(t, "policy", hook.FailurePolicy, "Ignore")
	equal(t, "might", []bool{set.MightConfigure("/a") != nil, set.MightConfigure("/b") != nil, set.MightGrant("create", "", "pods") != nil}, []bool{false, true, false})
}

func TestMightGrant(t *testing.T) {
	const head = "-- chart/templates/role.yaml --\nkind: ClusterRole\nmetadata:\n  name: {{ .Release.Name }}\nrules:\n"
	requests := []string{"get  secrets", "list  secrets", "get  pods", "get apps deployments"}
	for name, c := range map[string]struct {
		archive string
		want    []string
	}{
		"literal":            {head + "{{- if .Values.x }}\n- apiGroups:\n  - \"\"\n  resources:\n  - secrets # not pods\n  verbs:\n  - get\n{{- end }}\n- {apiGroups: [apps], resources: [deployments], verbs: [list]}\n", requests[:1]},
		"open verbs":         {head + "- apiGroups: ['']\n  resources: [secrets]\n  verbs: {{ toJson .Values.verbs }}\n", requests[:2]},
		"open resources":     {head + "- apiGroups: ['']\n  resources:\n  {{- range .Values.kinds }}\n  - {{ . }}\n  {{- end }}\n  verbs: [get]\n-- chart/values.yaml --\nkinds: [pods] # or secrets\n", requests[2:3]},
		"spliced":            {head + "{{ toYaml .Values.rules }}\n", requests},
		"spliced values":     {head + "{{ toYaml .Values.rules }}\n-- chart/values.yaml --\nrules:\n- apiGroups: [apps]\n  resources: ['*']\n  verbs: [get]\n", requests[3:]},
		"helper":             {"-- _rules.tpl --\n{{ define \"r\" }}\n- apiGroups: [apps]\n  resources: [deployments]\n  verbs: [get]\n{{ end }}\n", requests[3:]},
		"quoted placeholder": {"-- r.yaml --\nkind: Role\nrules: [{apiGroups: [''], resources: [secrets], verbs: ['{{ .verb }}']}]\n", requests[:2]},
		"cut short":          {"-- r.yaml --\nkind: Role\nrules:\n- apiGroups: ['']\n  resources: [secrets\n", requests[:2]},
		"wrong type":         {"-- r.yaml --\nkind: Role\nrules:\n- apiGroups: ['']\n  resources: pods\n  verbs: get\n", requests[2:3]},
		"part of a rule":     {"-- p.yaml --\n- {op: add, path: /rules/0/resources/-, value: secrets}\n", requests[:2]},
		"no role":            {"-- d.yaml --\nkind: Deployment\ncontainers:\n- resources: {{ toYaml .Values.resources }}\n  name: {{ .Name }}: x\n", nil},
	} {
		set, _ := read(t, c.archive)
		set = stored(t, set)
		got := filter(requests, func(request string) bool {
			parts := strings.Split(request, " ")
			return set.MightGrant(parts[0], parts[1], parts[2]) != nil
		})
		equal(t, name, got, c.want)
		equal(t, name+" roles", len(set.Roles), 0)
	}
}

func TestRefusals(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 80 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	root := t.TempDir()
	for text, reason := range map[string]string{
		bomb:                             "aliases",
		"kind: List\nitems: &a [*a]":     "aliases",
		"kind: Role\nrules: &a {<<: *a}": "aliases",
		role + strings.Repeat("#", maxFileMiB<<20):     "larger than the limit of 32 MiB",
		role + strings.Repeat("#", maxDocumentMiB<<20): "larger than the limit of 4 MiB",
	} {
		set := Read(root, nil, map[string][]byte{filepath.Join(root, "x.yaml"): []byte(text)})
		if !slices.ContainsFunc(set.Unparsed, func(u *Unparsed) bool { return u.Refused && strings.Contains(u.Reason, reason) }) || len(set.Roles) > 0 {
			t.Errorf("%.30q was not refused for %s", text, reason)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{role, "- {op: add, path: /rules/0/verbs, value: [a]}", "- {op: add, value: Role}", "kind: Kustomization\npatches: [{patch: 'kind: Role'}]", "rules:\n{{ Role }}", "\xff\xfe"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if file := parse("x.yaml", []byte(text)); file.failure != "" && len(file.Roles) > 0 {
			t.Error("a file that failed has roles")
		}
	})
}
