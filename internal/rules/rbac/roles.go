package rbac

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/model/inventory"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// A role is all that may be granted to one binary.
//
// Nothing in a repository says for certain which binary an image holds. So a binary is matched with
// the accounts whose resources are most like those that it uses, and loses only the grants that are plainly another's.
type role struct {
	*inventory.Binary
	project  *project.Project
	identity string // binaries with the same one share their role
	uses     []inventory.Use
	needs    map[resource]inventory.Use

	grants  []grant
	granted map[need][]grant // what [role.granting] has found
	foreign []grant          // markers that only other binaries link, and that may yet go to a common role
	absent  []string
	mirror  *manifest.Role // the role that has been generated from the markers
}

// A need is as much of a use as decides which grants allow it.
type need struct {
	goType, group, kind, resource, verb string
	hasGroup                            bool
}

type resource struct{ group, name string }

// Thresholds of likeness, which is the share of the resources of a binary and of an account that they have in common.
const (
	alike       = 0.25 // below this, an account is no sign that the binary runs under it
	convincing  = 0.4  // from this on, an account can be taken from other binaries
	rivalMargin = 0.85 // a binary that comes this close to the best one may share the account
)

// rolesOf returns the roles of the binaries that the project is seen to deploy.
func rolesOf(p *project.Project) (roles []*role) {
	var candidates []*role
	for _, b := range inventory.Binaries(p) {
		r := &role{Binary: b, project: p, uses: b.OwnUses(), needs: map[resource]inventory.Use{}, granted: map[need][]grant{}}
		for _, use := range r.uses {
			if use.Cause != inventory.Blocking && !use.Unsure {
				r.needs[resource{use.Kind.Group, use.Resource()}] = use
			}
		}
		if len(r.needs) > 0 && (b.IsDaemon() || len(r.workloads()) > 0) {
			candidates = append(candidates, r)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	accounts, loose := accountsOf(p.Manifests)
	markers := &account{}
	for _, pkg := range p.Packages {
		markers.grants = append(markers.grants, markersOf(pkg)...)
	}
	likeness, best := map[*role]map[*account]float64{}, map[*account]float64{}
	unbound := &account{grants: loose}
	for _, r := range candidates {
		likeness[r] = map[*account]float64{}
		for _, a := range append(slices.Clone(accounts), markers, unbound) {
			likeness[r][a] = r.likeness(a.grants)
			best[a] = max(best[a], likeness[r][a])
		}
	}
	for _, r := range candidates {
		fits := func(a *account) bool { return likeness[r][a] > 0 && likeness[r][a] >= best[a]*rivalMargin }
		own := slices.DeleteFunc(slices.Clone(accounts), func(a *account) bool { return !fits(a) || likeness[r][a] < alike })
		if len(own) == 0 && !fits(markers) && !r.hasOwnMarkers(candidates) && !(len(accounts) == 0 && fits(unbound) && likeness[r][unbound] >= convincing) {
			continue
		}
		surest := r.runsUnder(accounts)
		if len(surest) == 0 {
			surest = own
		}
		for _, g := range loose {
			g.doubtful = len(surest) > 0 && !g.role.Patch
			r.grants = append(r.grants, g)
		}
		for _, a := range accounts {
			if len(own) > 0 && !fits(a) && best[a] >= convincing && !a.addsTo(own) {
				r.identity = own[0].name + " " + own[0].dir
				continue
			}
			doubtful := len(surest) > 0 && !slices.Contains(surest, a) && !a.addsTo(surest)
			for _, g := range a.grants {
				g.doubtful = doubtful
				r.grants = append(r.grants, g)
			}
			if len(own) == 0 || slices.ContainsFunc(own, func(mine *account) bool {
				return strings.HasSuffix(mine.name, a.name) || strings.HasSuffix(a.name, mine.name)
			}) {
				r.absent = append(r.absent, a.absent...)
			}
		}
		r.addMarkers(candidates)
		// An operator must itself hold what it grants, so its roles in code say nothing of it. They are for its other programs.
		for _, pkg := range p.Packages {
			if !r.links(pkg) || !fits(markers) || len(r.Managers) != 1 {
				for _, rule := range project.Noted[[]manifest.Rule](pkg, codeSurvey) {
					r.grants = append(r.grants, grant{Rule: rule, doubtful: len(surest) > 0})
				}
			}
		}
		if !slices.Contains(r.absent, kube.ClusterAdmin) {
			roles = append(roles, r)
		}
	}
	return roles
}

func markersOf(pkg *project.Package) (grants []grant) {
	markers := project.Noted[[]noted](pkg, markerSurvey)
	for i, m := range markers {
		grants = append(grants, grant{Rule: m.Rule, marker: &markers[i], namespaced: m.Namespaced})
	}
	return grants
}

func (r *role) links(pkg *project.Package) bool { return slices.Contains(r.Packages, pkg) }

func (r *role) hasOwnMarkers(all []*role) bool {
	return slices.ContainsFunc(r.Packages, func(pkg *project.Package) bool {
		return len(markersOf(pkg)) > 0 && !slices.ContainsFunc(all, func(other *role) bool { return other != r && other.links(pkg) })
	})
}

func (r *role) addMarkers(all []*role) {
	var markers []grant
	hasOwn := r.hasOwnMarkers(all)
	for _, pkg := range r.project.Packages {
		isLinked := slices.ContainsFunc(all, func(other *role) bool { return other != r && other.links(pkg) })
		switch isOthers := isLinked && !r.links(pkg); {
		case isLinked && r.identity != "" && !r.hasMost(markersOf(pkg)): // they are generated into the other's role
		case !isOthers || r.identity == "" && !hasOwn:
			markers = append(markers, markersOf(pkg)...)
		case r.identity == "":
			r.foreign = append(r.foreign, markersOf(pkg)...)
		}
	}
	// The generated role is the one that has most of the markers, if it has half of them.
	rules, most := map[*manifest.Role][]manifest.Rule{}, (len(markers)-1)/2
	for _, g := range r.grants {
		rules[g.role] = append(rules[g.role], g.Rule)
	}
	for _, role := range r.project.Manifests.Roles {
		if n := count(markers, func(m grant) bool { return rules[role] != nil && isGranted(m.Rule, rules[role]) }); n > most && n > 0 {
			r.mirror, most = role, n
		}
	}
	r.grants = append(markers, r.grants...)
}

// hasMost reports whether the grants so far cover three in four of some markers.
func (r *role) hasMost(markers []grant) bool {
	var rules []manifest.Rule
	for _, g := range r.grants {
		rules = append(rules, g.Rule)
	}
	return 4*count(markers, func(m grant) bool { return isGranted(m.Rule, rules) }) >= 3*len(markers)
}

func count[T any](items []T, test func(T) bool) int {
	return len(items) - len(slices.DeleteFunc(slices.Clone(items), test))
}

// workloads returns those with a container that has the binary's name as its command or its image.
func (r *role) workloads() []*manifest.Workload {
	name := path.Base(r.Path)
	return slices.DeleteFunc(slices.Clone(r.project.Manifests.Workloads), func(w *manifest.Workload) bool {
		return !slices.ContainsFunc(w.Containers, func(c manifest.Container) bool {
			image, _, _ := strings.Cut(path.Base(c.Image), ":")
			return len(c.Command) > 0 && path.Base(c.Command[0]) == name || len(c.Command) == 0 && image == name
		})
	})
}

// runsUnder returns the accounts that the binary's workloads name.
func (r *role) runsUnder(accounts []*account) []*account {
	workloads := r.workloads()
	return slices.DeleteFunc(slices.Clone(accounts), func(a *account) bool {
		return !slices.ContainsFunc(workloads, func(w *manifest.Workload) bool { return w.ServiceAccount == a.name })
	})
}

func (r *role) likeness(grants []grant) float64 {
	all := map[resource]bool{}
	for _, g := range grants {
		for _, group := range g.Groups {
			for _, name := range g.Resources {
				if !strings.Contains(name, "/") && name != "*" {
					all[resource{group, name}] = true
				}
			}
		}
	}
	common := 0
	for _, need := range slices.Collect(maps.Keys(r.needs)) {
		if !strings.Contains(need.name, "/") {
			if all[need] = true; slices.ContainsFunc(grants, func(g grant) bool { return g.covers(r.needs[need]) }) {
				common++
			}
		}
	}
	return float64(common) / float64(max(len(all), 1))
}

// covers reports whether a grant is about the resource of a use, under any name and in any group that it may have.
func (g grant) covers(use inventory.Use) bool {
	groups, names := []string{use.Kind.Group}, use.Kind.Plurals
	if !use.Kind.HasGroup {
		groups = g.Groups
	}
	if kind := strings.ToLower(use.Kind.Name); !use.Kind.ExactPlural && !use.Kind.Own { // its CRD may have been written by hand
		for _, name := range g.Resources {
			base, _, _ := strings.Cut(name, "/")
			if bare := strings.ReplaceAll(base, "-", ""); strings.HasPrefix(bare, kind[:len(kind)-1]) && len(bare) <= len(kind+"ies") {
				names = append(slices.Clip(names), base)
			}
		}
	}
	return slices.ContainsFunc(groups, func(group string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return g.Covers(group, strings.TrimSuffix(name+"/"+use.Subresource, "/")) })
	})
}

func (g grant) allows(use inventory.Use) bool {
	return (slices.Contains(g.Verbs, use.Verb) || slices.Contains(g.Verbs, "*")) && g.covers(use)
}

// granting returns the grants that allow a use, or nil.
func (r *role) granting(use inventory.Use) []grant {
	key := need{use.Kind.Type, use.Kind.Group, use.Kind.Name, use.Resource(), use.Verb, use.Kind.HasGroup}
	grants, known := r.granted[key]
	if !known {
		for _, g := range r.grants {
			if g.allows(use) {
				grants = append(grants, g)
			}
		}
		r.granted[key] = grants
	}
	return grants
}
