package rbac

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
)

// A grant is a rule, and where it comes from.
type grant struct {
	manifest.Rule
	marker     *noted
	role       *manifest.Role
	namespaced bool
	doubtful   bool // it counts for the binary only because it is not plainly another's
}

// An account is a service account as the bindings of one folder show it. Two folders often use the same names for different things.
type account struct {
	name, dir string
	grants    []grant
	absent    []string // roles that it is bound to and no file defines, or that others can add to
}

// accountsOf returns the accounts of a project, and the grants that may belong to any: those of patches, and of roles whose binding is out of sight.
func accountsOf(set *manifest.Set) (accounts []*account, loose []grant) {
	bound := map[*manifest.Role]bool{}
	add := func(name, file string, roles ...*manifest.Role) *account {
		i := slices.IndexFunc(accounts, func(a *account) bool { return a.name == name && a.dir == filepath.Dir(file) })
		if i < 0 {
			i, accounts = len(accounts), append(accounts, &account{name: name, dir: filepath.Dir(file)})
		}
		for _, role := range roles {
			bound[role], accounts[i].grants = true, append(accounts[i].grants, grantsOf(set, role)...)
			if len(role.Aggregates) > 0 {
				accounts[i].absent = append(accounts[i].absent, role.Name)
			}
		}
		return accounts[i]
	}
	for _, binding := range set.Bindings {
		roles := nearestRoles(set, binding)
		for _, subject := range binding.Subjects {
			if subject.Kind != "ServiceAccount" {
				continue
			}
			switch {
			case len(roles) == 0:
				a := add(subject.Name, binding.File)
				a.absent = append(a.absent, binding.Role)
			case len(roles) == 1:
				add(subject.Name, binding.File, roles...)
			default: // overlays share the binding, and each has its own role
				for _, role := range roles {
					add(subject.Name, role.File, role)
				}
			}
		}
	}
	for _, role := range set.Roles {
		if role.ServiceAccount != "" {
			add(role.ServiceAccount, role.File, role)
		} else if !bound[role] && !isForUsers(role) {
			loose = append(loose, grantsOf(set, role)...)
		}
	}
	return accounts, loose
}

// addsTo reports whether a may be more of one of the accounts: it has its name, and defines none of their roles anew.
func (a *account) addsTo(accounts []*account) bool {
	named, roles := false, map[string]bool{}
	for _, other := range accounts {
		named = named || other.name == a.name
		for _, g := range other.grants {
			roles[g.role.Name] = true
		}
	}
	return named && !slices.ContainsFunc(a.grants, func(g grant) bool { return roles[g.role.Name] })
}

func grantsOf(set *manifest.Set, role *manifest.Role) (grants []grant) {
	for _, rule := range set.RulesOf(role) {
		grants = append(grants, grant{Rule: rule, role: role, namespaced: !role.Cluster && !role.Patch})
	}
	return grants
}

// nearestRoles returns those of the roles with a binding's name that share most of its path.
func nearestRoles(set *manifest.Set, binding *manifest.Binding) (nearest []*manifest.Role) {
	best := -1
	for _, role := range set.Roles {
		if role.Name != binding.Role || role.Patch || role.ServiceAccount != "" {
			continue
		}
		a, b := strings.Split(filepath.Dir(role.File), string(filepath.Separator)), strings.Split(filepath.Dir(binding.File), string(filepath.Separator))
		shared := 0
		for shared < min(len(a), len(b)) && a[shared] == b[shared] {
			shared++
		}
		if order := cmp.Compare(shared, best); order > 0 {
			best, nearest = shared, []*manifest.Role{role}
		} else if order == 0 {
			nearest = append(nearest, role)
		}
	}
	return nearest
}

// isForUsers reports whether a role that nothing binds is one of those that let people view or edit custom resources.
func isForUsers(role *manifest.Role) bool {
	kinds := map[string]bool{}
	for _, rule := range role.Rules {
		if slices.ContainsFunc(rule.Groups, kube.IsBuiltInGroup) {
			return false
		}
		for _, resource := range rule.Resources {
			base, _, _ := strings.Cut(resource, "/")
			kinds[base] = true
		}
	}
	for label := range role.Labels {
		if kube.AggregatesToUsers(label) {
			return true
		}
	}
	return len(kinds) == 1 && !role.Patch && role.Cluster
}
