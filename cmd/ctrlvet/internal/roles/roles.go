// Package roles prints the least permissions of binaries, as markers or as ClusterRoles.
package roles

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/inventory"
	"github.com/ctrlvet/ctrlvet/internal/paths"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// A Printer holds the choices of the command line.
type Printer struct {
	Dir       string // that paths are relative to
	YAML, Why bool
	Enforced  bool // include what only the enforcement of owner references needs
}

// A Role is what one binary needs.
type Role struct {
	Binary  string
	Gaps    []string // why it may need more
	leftOut []string // requests that go by other credentials
	rules   map[resource]map[string]inventory.Use
}

type resource struct{ group, name string }

// IsEmpty reports whether the binary is not seen to talk to an API server.
func (r *Role) IsEmpty() bool { return len(r.rules)+len(r.Gaps) == 0 }

// RoleOf works out a role. A request whose client or route is unknown counts, so that the role is rather too wide than too narrow.
func (p Printer) RoleOf(b *inventory.Binary) *Role {
	r := &Role{Binary: b.Name(), rules: map[resource]map[string]inventory.Use{}}
	gaps, own := slices.Clone(b.Gaps), map[*inventory.Call]bool{}
	for _, use := range b.OwnUses() {
		own[use.Call] = true
	}
	for _, use := range b.Uses {
		key := resource{use.Kind.Group, use.Resource()}
		switch {
		case use.Cause == inventory.Blocking && !p.Enforced, kube.EveryoneMay(key.name):
			continue
		case use.Client.Cluster == inventory.Elsewhere:
			r.leftOut = append(r.leftOut, p.place(use.Call.Span)+": with the credentials of another cluster or user")
			continue
		case use.Client.Cluster == inventory.Home && !own[use.Call]:
			r.leftOut = append(r.leftOut, p.place(use.Call.Span)+": in a subcommand that runs no manager and no informer")
			continue
		case !use.Kind.HasGroup:
			gaps = append(gaps, inventory.Gap{Span: use.Call.Span, Why: "the group of " + use.Kind.Name + " is not known"})
			continue
		case !use.Kind.HasCertainName():
			gaps = append(gaps, inventory.Gap{Span: use.Call.Span, Why: "the plural of " + use.Kind.Name + " is a guess"})
		case key.group == kube.RBACGroup && slices.Contains([]string{"create", "update", "patch"}, use.Verb):
			gaps = append(gaps, inventory.Gap{Span: use.Call.Span, Why: "writing a " + use.Kind.Name + " also needs the rights that it grants, or escalate or bind"})
		}
		if r.rules[key] == nil {
			r.rules[key] = map[string]inventory.Use{}
		}
		if best, ok := r.rules[key][use.Verb]; !ok || condition(best) != "" && condition(use) == "" {
			r.rules[key][use.Verb] = use
		}
	}
	slices.SortStableFunc(gaps, func(a, b inventory.Gap) int { return cmp.Or(a.Span.Compare(b.Span), cmp.Compare(a.Why, b.Why)) })
	for _, gap := range slices.Compact(gaps) {
		r.Gaps = append(r.Gaps, p.place(gap.Span)+": "+gap.Why)
	}
	r.leftOut = slices.Compact(r.leftOut)
	return r
}

func (p Printer) place(at project.Span) string {
	return fmt.Sprintf("%s:%d", filepath.ToSlash(paths.Relative(p.Dir, at.File)), at.Line)
}

var purposes = map[inventory.Cause]string{
	inventory.CachedRead: " through the cache", inventory.CachedIfSo: " through the cache",
	inventory.Electing: " for leader election", inventory.MayElect: " for leader election", inventory.Authorising: " to authorise requests for metrics",
}

// condition says when a verb is needed, or returns "" if that is whenever the call runs.
func condition(use inventory.Use) string {
	switch {
	case use.Client.Cluster == inventory.Unknown:
		return ", if its client is the binary's own"
	case use.Unsure || use.Steered:
		return ", if it is reached with this kind"
	}
	return map[inventory.Cause]string{
		inventory.LiveIfNot: ", if its client has no cache", inventory.CachedIfSo: ", if its client has one",
		inventory.Applying: ", if the object is absent", inventory.StatusChange: ", if its callback changes the status",
		inventory.MayElect: ", if that is on", inventory.Authorising: ", if that is on", inventory.Blocking: ", where owner references are enforced",
	}[use.Cause]
}

// Print writes the roles, with an empty line or a document's separator between them.
func (p Printer) Print(w io.Writer, roles []*Role) error {
	texts, separator := make([]string, len(roles)), "\n"
	for i, role := range roles {
		texts[i] = p.text(role)
	}
	if p.YAML {
		separator = "---\n"
	}
	_, err := io.WriteString(w, strings.Join(texts, separator))
	return err
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func (p Printer) text(r *Role) string {
	var out strings.Builder
	comment := func(indent, text string) {
		if p.YAML {
			fmt.Fprintf(&out, "%s# %s\n", indent, text)
		} else {
			fmt.Fprintf(&out, "// %s%s\n", indent, text)
		}
	}
	list := func(heading string, items []string) {
		for i, item := range items {
			if i == 0 {
				comment("", heading)
			}
			comment("", "  "+item)
		}
	}
	if len(r.Gaps) == 0 {
		comment("", "What "+r.Binary+" needs.")
	}
	list("INCOMPLETE: "+r.Binary+" may need more than this, for these calls:", r.Gaps)
	list("Left out:", r.leftOut)
	if p.YAML {
		name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(filepath.Base(r.Binary)), "-")+"-role", "-")
		fmt.Fprintf(&out, "apiVersion: %s/v1\nkind: ClusterRole\nmetadata:\n  name: %s\nrules:\n", kube.RBACGroup, name)
	}
	for _, key := range slices.SortedFunc(maps.Keys(r.rules), func(a, b resource) int { return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.name, b.name)) }) {
		verbs := slices.Sorted(maps.Keys(r.rules[key]))
		if p.YAML {
			fmt.Fprintf(&out, "- apiGroups: [%q]\n  resources: [%q]\n  verbs: [%s]\n", key.group, key.name, strings.Join(verbs, ", "))
		} else {
			fmt.Fprintf(&out, "// +kubebuilder:rbac:groups=%s,resources=%s,verbs=%s\n", cmp.Or(key.group, `""`), key.name, strings.Join(verbs, ";"))
		}
		for _, verb := range verbs {
			if use := r.rules[key][verb]; p.Why {
				comment("  ", fmt.Sprintf("%s: %s at %s%s%s", verb, use.Call.Method(), p.place(use.Call.Span), purposes[use.Cause], condition(use)))
			}
		}
	}
	return out.String()
}
