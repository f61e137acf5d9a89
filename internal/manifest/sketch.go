package manifest

import (
	"regexp"
	"slices"
	"strings"
)

// A Sketch holds the RBAC rules that can be made out in text that is not YAML. It errs towards granting too much.
type Sketch struct {
	Rules   []SketchedRule
	Spliced bool // whole rules come from elsewhere
}

// A SketchedRule has "*" for the groups or verbs that a placeholder gives.
type SketchedRule struct {
	Rule
	OpenResources bool
}

const placeholder = "\x7f"

var (
	comment = regexp.MustCompile(`(?m)(^|\s)#.*`)
	// A directive steers a template, and puts out nothing.
	directive = regexp.MustCompile(`(?s)\{\{-?\s*(/\*.*?\*/\s*-?|(if|else|end|with|range|define)\b.*?|\$\w+\s*:?=.*?)\}\}|\{%.*?%\}`)
	output    = regexp.MustCompile(`(?s)\{\{.*?\}\}|\$\{.*?\}|\$\(.*?\)`)
	key       = regexp.MustCompile(`(-\s+|\{\s*)?["']?([\w<]+)["']?\s*:`)
	alias     = regexp.MustCompile(`^\*\w`)
)

// sketchRules takes the words between one key and the next for that key's list.
func sketchRules(text string) (s Sketch) {
	text = output.ReplaceAllString(directive.ReplaceAllString(comment.ReplaceAllString(text, ""), " "), placeholder)
	lists, inRules := map[string][]string{}, false
	keys := key.FindAllStringSubmatchIndex(text, -1)
	for i, at := range keys {
		name, value := text[at[4]:at[5]], text[at[1]:]
		if i+1 < len(keys) {
			value = text[at[1]:keys[i+1][0]]
		}
		value, _, _ = strings.Cut(value, "\n---")
		_, repeated := lists[name]
		if startsItem := at[2] >= 0; startsItem || name == "rules" || name == "kind" {
			s.add(lists)
			clear(lists)
		} else if repeated && len(lists) >= 3 { // the branches of a condition, or rules without a dash
			s.add(lists)
		}
		switch name {
		case "kind":
			inRules = false
		case "rules":
			inRules = strings.Contains(text, "Role")
		case "apiGroups", "resources", "verbs", "operations", "nonResourceURLs":
			lists[name] = append(lists[name], listed(value)...)
		}
		// A placeholder that is neither a key's first value nor an item stands for whole rules.
		for j, line := range strings.Split(strings.TrimSpace(value), "\n") {
			s.Spliced = s.Spliced || inRules && strings.TrimSpace(line) == placeholder && (j > 0 || name == "rules")
		}
	}
	s.add(lists)
	return s
}

func listed(value string) []string {
	items := slices.DeleteFunc(words(value), func(word string) bool { return word == "-" })
	for i, item := range items {
		if strings.Contains(item, placeholder) || alias.MatchString(item) {
			items[i] = placeholder
		}
	}
	if containsAny(value, `""`, "''") {
		items = append(items, "")
	}
	return items
}

// add takes a list that is missing or empty for unknown: the file may be cut short.
func (s *Sketch) add(lists map[string][]string) {
	_, hasVerbs := lists["verbs"]
	_, hasGroups := lists["apiGroups"]
	if !hasVerbs && !hasGroups || lists["operations"] != nil || lists["nonResourceURLs"] != nil {
		return
	}
	open := func(name string) bool { return len(lists[name]) == 0 || slices.Contains(lists[name], placeholder) }
	if !hasVerbs && open("resources") {
		return
	}
	list := func(name string) []string {
		if open(name) {
			return []string{"*"}
		}
		return lists[name]
	}
	s.Rules = append(s.Rules, SketchedRule{Rule{Groups: list("apiGroups"), Resources: lists["resources"], Verbs: list("verbs")}, open("resources")})
}
