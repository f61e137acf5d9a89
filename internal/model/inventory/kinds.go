package inventory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Kind is a kind of object, as far as it is known.
type Kind struct {
	// Type is the Go type as "path.Name", of the items for a list. It is
	// empty for unstructured and metadata-only objects, and for a dynamic client.
	Type                 string
	Group, Version, Name string // Name is empty for a dynamic client
	HasGroup             bool
	// Plurals lists the names that its resource may have, the most likely first.
	Plurals      []string
	ExactPlural  bool
	List         bool // the value is a list of the kind
	Applied      bool // the value is an apply configuration
	Unstructured bool
	Own, BuiltIn bool
}

// HasCertainName reports whether a role can be written for the kind: its group is known, and its plural is or leaves no choice.
func (k Kind) HasCertainName() bool {
	return k.HasGroup && (k.ExactPlural || k.Own || k.Plurals[0] == kube.PluralOf(k.Name))
}

// Kinds returns the kinds that objects, lists, sources or GroupVersionKinds may have, and whether that is all of them.
func (vs Values) Kinds() (kinds []Kind, all bool) {
	q := kindQuery{seen: map[Value]bool{}, all: true}
	q.visit(vs, holder{})
	slices.SortFunc(q.kinds, compareKinds)
	return slices.CompactFunc(q.kinds, func(a, b Kind) bool { return compareKinds(a, b) == 0 }), q.all && len(vs) > 0
}

func compareKinds(a, b Kind) int {
	return cmp.Or(cmp.Compare(a.Plurals[0], b.Plurals[0]), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Type, b.Type))
}

type kindQuery struct {
	kinds []Kind
	seen  map[Value]bool
	all   bool
}

// visit adds the kinds of values. If they only name the kind of another object, holder says what sort of object that is.
func (q *kindQuery) visit(vs Values, holder holder) {
	for _, v := range vs {
		if q.seen[v] {
			continue
		}
		q.seen[v] = true
		before, holder := len(q.kinds), v.asHolder(holder)
		switch d := v.described(); {
		case d.sort == isKind:
			q.add(v.run.kinds.ofType(d.name), holder)
		case d.sort == isResult && len(v.assigned(kube.KindField)) == 0:
			q.visitResult(d.call, holder)
		case d.sort != isUnknown:
			q.visitStruct(v, holder)
		}
		q.all = q.all && (len(q.kinds) > before || before > 0 && !v.IsUnknown() && v.Maker() == nil && len(v.originals()) > 0)
	}
}

// A holder is an object whose kind is set at run time.
type holder struct {
	present, list, unstructured bool
	namesList                   bool // it is a list, or an item that has its kind from one
}

func (v Value) asHolder(h holder) holder {
	d, isPartOfOne := v.described(), v.described().sort == isPart
	for d.sort == isPart {
		d = v.run.values[d.base]
	}
	list, unstructured, ok := kube.AnyKindHolder(d.name)
	if ok && d.sort == isNew && !h.present {
		h = holder{present: true, list: list && !isPartOfOne, unstructured: unstructured}
	}
	h.namesList = h.namesList || ok && list
	return h
}

func (q *kindQuery) add(kind Kind, holder holder) {
	if holder.present {
		kind.Type, kind.List, kind.Unstructured = "", holder.list, holder.unstructured
	}
	q.kinds = append(q.kinds, kind)
}

func (q *kindQuery) visitResult(c *Call, holder holder) {
	switch c.Product() {
	case kube.SameKind:
		q.visit(c.Arg(c.to.Making.Operand), holder)
	case kube.NamedKind, kube.NamedResource:
		q.combine(c.run, c.Arg(0).groupVersions(), c.Arg(1), c.Product() == kube.NamedResource, holder)
	case kube.ParsedKind:
		q.combine(c.run, c.Arg(0).groupVersions(), c.Arg(1), false, holder)
	}
}

// visitStruct adds the kinds that the fields of an unstructured object, a GroupVersionKind or the like name.
func (q *kindQuery) visitStruct(v Value, holder holder) {
	one := Values{v}
	if names := v.assigned("Kind"); len(names) > 0 && len(v.assigned(kube.KindField)) == 0 {
		q.combine(v.run, one.groupVersions(), names, false, holder)
		return
	}
	if names := v.assigned("Resource"); len(names) > 0 {
		q.combine(v.run, one.groupVersions(), names, true, holder)
		return
	}
	if v.described().foreign && v.Maker() == nil {
		return
	}
	content := v.assigned(kube.Content)
	if names := content.Field("kind").known(); len(names) > 0 {
		q.combine(v.run, content.Field("apiVersion").groupVersions(), names, false, holder)
	}
	if names := v.assigned(kube.TypeMeta, "Kind"); len(names) > 0 {
		q.combine(v.run, v.assigned(kube.TypeMeta, "APIVersion").groupVersions(), names, false, holder)
	}
	content = slices.DeleteFunc(content, func(c Value) bool { return c.Maker() == nil })
	q.visit(slices.Concat(v.assigned(kube.KindField), v.assigned(kube.TypeMeta, kube.KindField), v.assigned(kube.TypeMeta), v.assigned("Type"), content, v.originals()), holder)
}

func (vs Values) known() Values { return slices.DeleteFunc(slices.Clone(vs), Value.IsUnknown) }

// combine adds the kinds or resources with the given names in one group.
func (q *kindQuery) combine(r *run, versions []groupVersion, names Values, areResources bool, holder holder) {
	texts, all := names.Strings()
	if len(versions) == 0 || slices.ContainsFunc(versions, func(gv groupVersion) bool { return !gv.known || gv.group != versions[0].group && len(texts) > 1 }) {
		q.all = false // which name goes with which group is lost
		return
	}
	q.all = q.all && all
	for _, gv := range versions {
		// An unstructured object stores one apiVersion, so a version may bring its group along.
		if group, version, ok := strings.Cut(gv.version, "/"); ok && gv.group == "" && holder.unstructured {
			gv.group, gv.version = group, version
		}
		for _, name := range texts {
			if name == "" {
				continue
			} else if areResources {
				q.kinds = append(q.kinds, Kind{Group: gv.group, Version: gv.version, HasGroup: true, Plurals: []string{name}, ExactPlural: true, BuiltIn: kube.IsBuiltInGroup(gv.group)})
				continue
			} else if holder.namesList {
				name = strings.TrimSuffix(name, "List")
			}
			q.add(r.kinds.named(gv.group, gv.version, name), holder)
		}
	}
}

type groupVersion struct {
	group, version string
	known          bool
}

// groupVersions reads apiVersion strings, and structs with a group or an apiVersion.
func (vs Values) groupVersions() (versions []groupVersion) {
	for _, v := range vs {
		d := v.described()
		if d.sort == isText {
			group, version, found := strings.Cut(d.name, "/")
			if !found {
				group, version = "", group
			}
			versions = append(versions, groupVersion{group, version, true})
			continue
		}
		if d.sort == isGlobal && d.foreign {
			versions = append(versions, v.run.kinds.ofVariable(d.name))
			continue
		}
		if apiVersions := v.assigned("APIVersion"); len(apiVersions) > 0 {
			versions = append(versions, apiVersions.groupVersions()...)
			continue
		}
		groups, version := Values{v}.Field("Group"), ""
		if texts, _ := (Values{v}).Field("Version").Strings(); len(texts) == 1 {
			version = texts[0]
		}
		if len(groups) == 0 {
			versions = append(versions, groupVersion{"", version, version != ""})
		}
		for _, group := range groups {
			switch g := group.described(); {
			case g.sort == isText:
				versions = append(versions, groupVersion{g.name, version, true})
			case g.sort == isPart && v.run.values[g.base].sort == isGlobal:
				versions = append(versions, v.run.kinds.ofVariable(v.run.values[g.base].name))
			default:
				versions = append(versions, groupVersion{})
			}
		}
	}
	return versions
}
