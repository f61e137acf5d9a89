package manifest

import "strings"

// A CRD is a CustomResourceDefinition of v1 or v1beta1.
type CRD struct {
	Position
	Group, Kind, Plural, Singular string
	Namespaced                    bool
	Versions                      []Version
}

// A Version is a version of a CRD.
type Version struct {
	Position // of its status subresource, or else of its name
	Name     string
	Status   bool // whether it has the subresource
}

// CRDsOf returns every copy of a kind's CRD. The group "" stands for any.
func (s *Set) CRDsOf(group, kind string) []*CRD {
	return filter(s.orEmpty().CRDs, func(c *CRD) bool { return c.Kind == kind && (group == "" || c.Group == group) })
}

// StatusSubresource says whether a kind has a status subresource, and where to see that. A group or version of "" stands for any.
// The answer is known if there is a CRD, all its copies agree, and no unparsed file may hold a subresource that they lack.
func (s *Set) StatusSubresource(group, version, kind string) (at Position, has, known bool) {
	for _, crd := range s.CRDsOf(group, kind) {
		for _, v := range crd.Versions {
			switch {
			case version != "" && v.Name != version:
			case !known:
				at, has, known = v.Position, v.Status, true
			case v.Status != has:
				return Position{}, false, false
			}
		}
	}
	if !has && s.MightGiveStatus(group, kind) != nil {
		return Position{}, false, false
	}
	return at, has, known
}

func (f *file) readCRD(object node) {
	spec := object.get("spec")
	crd := &CRD{
		Position: object.position(), Group: spec.get("group").text(), Kind: spec.get("names", "kind").text(),
		Plural: spec.get("names", "plural").text(), Singular: spec.get("names", "singular").text(), Namespaced: spec.get("scope").text() != "Cluster",
	}
	if crd.Singular == "" {
		crd.Singular = strings.ToLower(crd.Kind)
	}
	// In v1beta1, the subresources may be given once for all versions, and a sole version by its name.
	version := func(name, holder node) Version {
		for _, n := range []node{holder, spec} {
			if status := n.get("subresources", "status"); status.exists() {
				return Version{status.position(), name.text(), true}
			}
		}
		return Version{name.position(), name.text(), false}
	}
	crd.Versions = each(spec.get("versions"), func(n node) Version { return version(n.get("name"), n) })
	if sole := spec.get("version"); len(crd.Versions) == 0 && sole.exists() {
		crd.Versions = []Version{version(sole, spec)}
	}
	if crd.Kind != "" && crd.Group != "" {
		f.CRDs = append(f.CRDs, crd)
	} else if spec.get("subresources").exists() || spec.get("versions").exists() {
		f.keepUnread(object, "it patches a CRD")
	}
}
