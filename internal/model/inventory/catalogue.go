package inventory

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gobuffalo/flect"

	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// A catalogue gives Go types their groups and plurals. A dependency's comments and
// initialisers are not loaded, so it reads the text of a kind's package, whoever's it is.
type catalogue struct {
	types     map[string]*namedType
	manifests *manifest.Set
	kinds     map[string]Kind
	source    func(importPath string) [][]byte
	texts     map[string][]byte          // by import path
	groups    map[[2]string]groupVersion // by the arguments of ofPackage
}

func newCatalogue(types map[string]*namedType, p *project.Project) *catalogue {
	return &catalogue{types, cmp.Or(p.Manifests, &manifest.Set{}), map[string]Kind{}, p.Source, map[string][]byte{}, map[[2]string]groupVersion{}}
}

func (c *catalogue) ofType(name string) Kind {
	if kind, ok := c.kinds[name]; ok {
		return kind
	}
	declared := c.types[name].Kind
	if declared.Item != "" {
		kind := c.ofType(declared.Item)
		kind.List = true
		return kind
	}
	gv := c.ofPackage(declared.Path, declared.GroupName)
	if crds := c.crdsNamed(declared.Name); !gv.known && len(crds) > 0 && !slices.ContainsFunc(crds, func(crd *manifest.CRD) bool { return crd.Group != crds[0].Group }) {
		gv.group, gv.known = crds[0].Group, declared.Own
	}
	kind := c.named(gv.group, gv.version, declared.Name)
	kind.Type, kind.HasGroup, kind.Applied, kind.Own = name, gv.known, declared.Applied, declared.Own
	if !gv.known {
		kind.Group, kind.BuiltIn, kind.ExactPlural = "", false, false
	}
	if !kind.ExactPlural {
		if plural := markedPlural(c.textOf(declared.Path), declared.Name); plural != "" {
			kind.Plurals, kind.ExactPlural = []string{plural}, true
		}
	}
	c.kinds[name] = kind
	return kind
}

func (c *catalogue) crdsNamed(kind string) []*manifest.CRD {
	return slices.DeleteFunc(slices.Clone(c.manifests.CRDs), func(crd *manifest.CRD) bool { return crd.Kind != kind })
}

func (c *catalogue) named(group, version, name string) Kind {
	kind := Kind{Group: group, Version: version, Name: name, HasGroup: true, BuiltIn: kube.IsBuiltInGroup(group), ExactPlural: true}
	for _, crd := range c.crdsNamed(name) {
		if crd.Group == group && crd.Plural != "" && !slices.Contains(kind.Plurals, crd.Plural) {
			kind.Plurals = append(kind.Plurals, crd.Plural)
		}
	}
	switch lower := strings.ToLower(name); {
	case kind.BuiltIn:
		kind.Plurals = []string{kube.PluralOf(name)}
	case kind.Plurals == nil:
		kind.Plurals, kind.ExactPlural = slices.Compact([]string{strings.ToLower(flect.Pluralize(name)), flect.Pluralize(lower), kube.PluralOf(name), lower + "s"}), false
	}
	return kind
}

// ofVariable returns what a dependency's variable such as SchemeGroupVersion holds.
func (c *catalogue) ofVariable(name string) groupVersion {
	dot := strings.LastIndexByte(name, '.')
	if !strings.HasSuffix(name, "GroupVersion") {
		return groupVersion{}
	}
	return c.ofPackage(name[:dot], "")
}

var (
	groupLiteral = regexp.MustCompile(`GroupVersion\s*=\s*\w+\.GroupVersion\{\s*Group:\s*("[^"]*"|[\w.]+),\s*Version:\s*(?:"([^"]*)")?`)
	groupMarker  = regexp.MustCompile(`(?m)^//\s*\+groupName="?([\w.-]*)`)
	pluralMarker = regexp.MustCompile(`(?m)^//\s*\+(?:kubebuilder:resource:(?:.*,)?path|resourceName|resource:path)="?([\w-]+)`)
)

// ofPackage returns the group under which a package registers its kinds.
func (c *catalogue) ofPackage(importPath string, groupName string) groupVersion {
	key := [2]string{importPath, groupName}
	if _, known := c.groups[key]; !known {
		c.groups[key] = c.readGroup(importPath, groupName)
	}
	return c.groups[key]
}

func (c *catalogue) readGroup(importPath string, groupName string) groupVersion {
	gv := groupVersion{version: path.Base(importPath)}
	if gv.group, gv.known = kube.BuiltInGroup(importPath); gv.known {
		return gv
	}
	text := c.textOf(importPath)
	literals := groupLiteral.FindAllSubmatch(text, -1)
	if len(literals) > 0 {
		gv.version = cmp.Or(string(literals[0][2]), gv.version)
	}
	var groups []string
	for _, literal := range literals {
		spelt := literal[1]
		if constant := regexp.MustCompile(`(?m)^(?:const|var)?\s*` + regexp.QuoteMeta(string(spelt)) + `(?:\s+string)?\s*=\s*("[^"]*")\s*(?://.*)?$`).FindSubmatch(linesWith(text, spelt)); constant != nil {
			spelt = constant[1]
		}
		if spelt[0] == '"' {
			groups = append(groups, strings.Trim(string(spelt), `"`))
		}
	}
	switch marked := groupMarker.FindSubmatch(linesWith(text, []byte("+groupName"))); {
	case len(slices.Compact(groups)) == 1 && len(groups) == len(literals):
		gv.group, gv.known = groups[0], true
	case groupName != "":
		gv.group, gv.known = groupName, true
	case marked != nil:
		gv.group, gv.known = string(marked[1]), true
	}
	return gv
}

// linesWith returns the lines that have a word, each with the next. An expression that starts with no literal is slow on a whole package.
func linesWith(text, word []byte) (lines []byte) {
	follows := false
	for line := range bytes.Lines(text) {
		has := bytes.Contains(line, word)
		if has || follows {
			lines = append(lines, line...)
		}
		follows = has
	}
	return lines
}

// textOf returns the source of a package of kinds, without the bulk that generators add.
func (c *catalogue) textOf(importPath string) []byte {
	if _, read := c.texts[importPath]; !read {
		c.texts[importPath] = nil
		for _, text := range c.source(importPath) {
			if slices.ContainsFunc([]string{"GroupVersion{", "+groupName", "TypeMeta `", "TypeMeta  "}, func(sign string) bool { return bytes.Contains(text, []byte(sign)) }) {
				c.texts[importPath] = append(c.texts[importPath], bytes.ReplaceAll(text, []byte("\r"), nil)...)
			}
		}
	}
	return c.texts[importPath]
}

// markedPlural returns the plural that a marker between a type and the declaration before it names, or "".
func markedPlural(text []byte, kind string) string {
	before, _, found := bytes.Cut(text, []byte("\ntype "+kind+" struct"))
	start := max(bytes.LastIndex(before, []byte("\n}")), bytes.LastIndex(before, []byte("\npackage ")), 0)
	if marker := pluralMarker.FindSubmatch(before[start:]); found && marker != nil {
		return string(marker[1])
	}
	return ""
}
