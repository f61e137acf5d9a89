package manifest

import (
	"slices"
	"strings"
)

// A Role is a Role, a ClusterRole, the permissions in a ClusterServiceVersion, or a patch that adds rules.
type Role struct {
	Position
	Name, Namespace string
	Cluster         bool
	Labels          map[string]string
	Rules           []Rule
	// Aggregates holds the labels that each selector of an aggregation rule demands. Expressions are left out, so it may select too much.
	Aggregates []map[string]string
	// ServiceAccount is set for a ClusterServiceVersion's permissions, which need no binding.
	ServiceAccount string
	// Patch marks the rules of a JSON patch. Name is that of its target, if a kustomization gives one.
	Patch bool
}

// A Rule grants verbs on resources.
type Rule struct {
	Position
	Groups, Resources, ResourceNames, Verbs, URLs []string
}

// Allows matches a request as the API server does, but for ResourceNames. A subresource is given as "pods/status".
func (r Rule) Allows(verb, group, resource string) bool {
	return matches(r.Verbs, verb) && r.Covers(group, resource)
}

// Covers reports whether the rule's verbs apply to a resource.
func (r Rule) Covers(group, resource string) bool {
	_, sub, isSub := strings.Cut(resource, "/")
	return matches(r.Groups, group) && (matches(r.Resources, resource) || isSub && slices.Contains(r.Resources, "*/"+sub))
}

func matches(list []string, item string) bool {
	return slices.Contains(list, "*") || slices.Contains(list, item)
}

// A Binding is a RoleBinding or ClusterRoleBinding.
type Binding struct {
	Position
	Name, Namespace string
	Cluster         bool
	Role            string
	ClusterRole     bool
	Subjects        []Subject
}

// A Subject is who a Binding gives its role to.
type Subject struct{ Kind, Name, Namespace string }

// RulesOf returns the rules of a role, with those of the roles that it aggregates.
func (s *Set) RulesOf(role *Role) (rules []Rule) {
	seen := map[*Role]bool{role: true}
	for queue := []*Role{role}; len(queue) > 0; queue = queue[1:] {
		rules = append(rules, queue[0].Rules...)
		for _, selector := range queue[0].Aggregates {
			for _, part := range s.orEmpty().Roles {
				if !seen[part] && part.Cluster && part.hasLabels(selector) {
					seen[part] = true
					queue = append(queue, part)
				}
			}
		}
	}
	return rules
}

func (r *Role) hasLabels(labels map[string]string) bool {
	for key, want := range labels {
		if got, ok := r.Labels[key]; !ok || got != want {
			return false
		}
	}
	return len(r.Labels) > 0
}

func (f *file) readRole(object node, cluster bool) {
	meta := object.get("metadata")
	role := &Role{
		Position: object.position(), Name: meta.get("name").text(), Namespace: meta.get("namespace").text(), Cluster: cluster,
		Labels: meta.get("labels").textMap(), Rules: each(object.get("rules"), readRule),
		Aggregates: each(object.get("aggregationRule", "clusterRoleSelectors"), func(n node) map[string]string { return n.get("matchLabels").textMap() }),
	}
	f.Roles = append(f.Roles, role)
}

func readRule(n node) Rule {
	return Rule{n.position(), n.get("apiGroups").texts(), n.get("resources").texts(), n.get("resourceNames").texts(), n.get("verbs").texts(), n.get("nonResourceURLs").texts()}
}

func (f *file) readBinding(object node, cluster bool) {
	f.Bindings = append(f.Bindings, &Binding{
		Position: object.position(), Name: object.get("metadata", "name").text(), Namespace: object.get("metadata", "namespace").text(), Cluster: cluster,
		Role: object.get("roleRef", "name").text(), ClusterRole: object.get("roleRef", "kind").text() == "ClusterRole",
		Subjects: each(object.get("subjects"), func(n node) Subject {
			return Subject{n.get("kind").text(), n.get("name").text(), n.get("namespace").text()}
		}),
	})
}
