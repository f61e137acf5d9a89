package manifest

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Unparsed is a file, or some documents of one, whose meaning is not known: a template, Helm values, a patch or broken YAML.
type Unparsed struct {
	File    string
	Reason  string // such as "it is a template"
	Refused bool   // it is too large or unreadable, which the user should hear of

	unseen bool // nothing is known of its text
	words  map[string]bool
	sketch
	values map[string]bool // the words of its chart's values, in lower case, or nil if it has none

	openKind, openPath bool // a placeholder stands for a kind, or for the path of a webhook
}

var (
	openKind = regexp.MustCompile(`\bkind: .*(\{\{|\$)`)
	openPath = regexp.MustCompile(`\b(path|url|webhooks|clientConfig|service):(.*|\s*)(\{\{|\$)`)
)

func skim(path, reason string, refused bool, text string) *Unparsed {
	u := &Unparsed{File: path, Reason: reason, Refused: refused, words: map[string]bool{}}
	if len(text) > maxDocumentMiB<<20 {
		u.unseen = true
		return u
	}
	for _, word := range words(text) {
		if u.words[word] = true; strings.Contains(word, "/subresources") {
			u.words["subresources"] = true
		}
	}
	if containsAny(text, "verbs", "apiGroups", "Role") {
		u.sketch = sketchRules(text)
	}
	u.openKind = u.words["CustomResourceDefinition"] && openKind.MatchString(text) || u.words["subresources"] && !u.words["names"]
	u.openPath = strings.Contains(text, "WebhookConfiguration") && openPath.MatchString(text) || strings.Contains(reason, "patches a webhook")
	return u
}

// supplyValues gives each template the words of the values files in the nearest folder above it that has any.
func supplyValues(set *Set, files []*file) {
	texts := map[string]string{}
	for _, f := range files {
		if f.values != "" {
			texts[filepath.Dir(f.path)] += "\n" + f.values
		}
	}
	byDir := map[string]map[string]bool{}
	for _, u := range set.Unparsed {
		dir := filepath.Dir(u.File)
		for texts[dir] == "" && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		if u.Reason != isATemplate || texts[dir] == "" {
			continue
		}
		if byDir[dir] == nil {
			byDir[dir] = map[string]bool{}
			for _, word := range words(strings.ToLower(comment.ReplaceAllString(texts[dir], ""))) {
				byDir[dir][word] = true
			}
		}
		u.values = byDir[dir]
	}
}

func (s *Set) firstUnparsed(might func(*Unparsed) bool) *Unparsed {
	all := s.orEmpty().Unparsed
	// A file whose text gives cause makes the better witness.
	for _, unseen := range []bool{false, true} {
		if i := slices.IndexFunc(all, func(u *Unparsed) bool { return u.unseen == unseen && (unseen || might(u)) }); i >= 0 {
			return all[i]
		}
	}
	return nil
}

// MightGrant returns an unparsed file that may allow a request, or nil.
func (s *Set) MightGrant(verb, group, resource string) *Unparsed {
	base, _, _ := strings.Cut(resource, "/")
	return s.firstUnparsed(func(u *Unparsed) bool {
		// Rules that are spliced in from a chart's values are found in that file.
		if u.spliced && u.values == nil {
			return true
		}
		supplied := u.values == nil || u.values["*"] || u.values[resource] || u.values[base] || u.words[resource] || u.words[base]
		return slices.ContainsFunc(u.rules, func(r sketchedRule) bool {
			if r.openResources && supplied {
				r.Resources = []string{"*"}
			}
			return r.Allows(verb, group, resource)
		})
	})
}

// MightDefine returns an unparsed file that may hold or change the CRD of a kind, or nil. The group "" stands for any.
func (s *Set) MightDefine(group, kind string) *Unparsed {
	return s.firstUnparsed(func(u *Unparsed) bool { return u.mightDefine(group, kind) })
}

// MightGiveStatus is like MightDefine, for a file that also speaks of subresources.
func (s *Set) MightGiveStatus(group, kind string) *Unparsed {
	return s.firstUnparsed(func(u *Unparsed) bool { return u.words["subresources"] && u.mightDefine(group, kind) })
}

func (u *Unparsed) mightDefine(group, kind string) bool {
	return u.openKind || u.words["CustomResourceDefinition"] && u.words[kind] && (group == "" || u.words[group] || u.Reason == isATemplate)
}

// MightConfigure returns an unparsed file that may hold or change a webhook with this path, or nil.
func (s *Set) MightConfigure(path string) *Unparsed {
	return s.firstUnparsed(func(u *Unparsed) bool { return u.openPath || u.words[path] })
}
