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

	// The rest is for the methods of Set that start with Might.
	Unseen bool // nothing is known of its text
	Sketch
	Words              Words // of its text, if a question can depend on them
	Values             Words // of its chart's values, in lower case, if its rules take any
	OpenKind, OpenPath bool  // a placeholder stands for a kind, or for the path of a webhook
}

// Words is a sorted set.
type Words []string

func wordsOf(text string) Words {
	return slices.Clone(slices.Compact(slices.Sorted(slices.Values(words(text)))))
}

func (w Words) has(oneOf ...string) bool {
	return slices.ContainsFunc(oneOf, func(word string) bool {
		_, found := slices.BinarySearch(w, word)
		return found
	})
}

func (s Sketch) hasOpenResources() bool {
	return slices.ContainsFunc(s.Rules, func(r SketchedRule) bool { return r.OpenResources })
}

var (
	openKind = regexp.MustCompile(`\bkind: .*(\{\{|\$)`)
	openPath = regexp.MustCompile(`\b(path|url):.*(\{\{|\$)|\b(webhooks|clientConfig|service):\s*\{\{`)
)

func skim(path, reason string, refused bool, text string) *Unparsed {
	u := &Unparsed{File: path, Reason: reason, Refused: refused}
	if len(text) > maxDocumentMiB<<20 {
		u.Unseen = true
		return u
	}
	if containsAny(text, "verbs", "apiGroups", "Role") {
		u.Sketch = sketchRules(text)
	}
	if u.hasOpenResources() || containsAny(text, "CustomResourceDefinition", "subresources", "WebhookConfiguration", "clientConfig") {
		u.Words = wordsOf(strings.ReplaceAll(text, "/subresources", " subresources ")) // as in the path of a patch
	}
	u.OpenKind = u.Words.has("CustomResourceDefinition") && openKind.MatchString(text) || u.Words.has("subresources") && !u.Words.has("names")
	u.OpenPath = strings.Contains(text, "WebhookConfiguration") && openPath.MatchString(directive.ReplaceAllString(text, "")) || strings.Contains(reason, "patches a webhook")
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
	byDir := map[string]Words{}
	for _, u := range set.Unparsed {
		dir := filepath.Dir(u.File)
		for texts[dir] == "" && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		if u.Reason != isATemplate || texts[dir] == "" || !u.Spliced && !u.hasOpenResources() {
			continue
		}
		if byDir[dir] == nil {
			byDir[dir] = wordsOf(strings.ToLower(comment.ReplaceAllString(texts[dir], "")))
		}
		u.Values = byDir[dir]
	}
}

func (s *Set) firstUnparsed(might func(*Unparsed) bool) *Unparsed {
	all := s.orEmpty().Unparsed
	// A file whose text gives cause makes the better witness.
	for _, unseen := range []bool{false, true} {
		if i := slices.IndexFunc(all, func(u *Unparsed) bool { return u.Unseen == unseen && (unseen || might(u)) }); i >= 0 {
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
		if u.Spliced && len(u.Values) == 0 {
			return true
		}
		supplied := len(u.Values) == 0 || u.Values.has("*", resource, base) || u.Words.has(resource, base)
		return slices.ContainsFunc(u.Rules, func(r SketchedRule) bool {
			if r.OpenResources && supplied {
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
	return s.firstUnparsed(func(u *Unparsed) bool { return u.Words.has("subresources") && u.mightDefine(group, kind) })
}

func (u *Unparsed) mightDefine(group, kind string) bool {
	return u.OpenKind || u.Words.has("CustomResourceDefinition") && u.Words.has(kind) && (group == "" || u.Words.has(group) || u.Reason == isATemplate)
}

// MightConfigure returns an unparsed file that may hold or change a webhook with this path, or nil.
func (s *Set) MightConfigure(path string) *Unparsed {
	return s.firstUnparsed(func(u *Unparsed) bool { return u.OpenPath || u.Words.has(path) })
}
