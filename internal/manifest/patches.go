package manifest

import (
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

// readKustomization reads the inline patches, and notes the targets of the others.
func (f *file) readKustomization(object node) {
	for _, key := range []string{"patches", "patchesJson6902", "patchesStrategicMerge"} {
		for _, entry := range object.get(key).items() {
			inline, target := entry, ""
			if entry.is(yaml.MappingNode) {
				if inline, target = entry.get("patch"), entry.get("target", "name").text(); strings.ContainsAny(target, "*+?|[(") {
					target = "" // a regular expression
				}
				path := filepath.Join(filepath.Dir(f.path), entry.get("path").text())
				if other, used := f.targets[path]; used && other != target {
					f.targets[path] = ""
				} else {
					f.targets[path] = target
				}
			}
			if text := inline.literal(); strings.Contains(text, ":") && matters(text) {
				for linesBefore, part := range documents(text) {
					f.readDocument(inline.position().Line+linesBefore, part, target)
				}
			}
		}
	}
}

// readPatch reads a JSON patch, or any other list at the top of a document.
func (f *file) readPatch(list node, target string) {
	role := &Role{Position: list.position(), Name: target, Cluster: true, Patch: true}
	for _, step := range list.items() {
		if !step.is(yaml.MappingNode) {
			continue
		}
		if !step.get("op").exists() {
			f.keepUnread(list, "it holds settings for another tool")
			continue
		}
		path, value := strings.Split(step.get("path").text()+"/", "/")[1:], step.get("value")
		switch {
		case path[0] == "webhooks" && len(path) > 3 && !containsAny(step.get("path").text(), "/rules", "/service/path", "/clientConfig/url", "/matchConditions", "/sideEffects"):
		case path[0] == "webhooks":
			f.keepUnread(list, "it patches a webhook")
		case path[0] == "spec" && containsAny(list.in.text, "subresources", "verbs"):
			f.keepUnread(list, "it is a patch")
		case path[0] != "rules" || !value.exists():
		case len(path) == 2:
			role.Rules = append(role.Rules, each(value, readRule)...)
		case len(path) == 3:
			role.Rules = append(role.Rules, readRule(value))
		default:
			f.readRuleEdit(path[2], value)
		}
	}
	if len(role.Rules) > 0 {
		f.Roles = append(f.Roles, role)
	}
}

// readRuleEdit notes a patch to one list of a rule. Which rule is at that index, only kustomize knows.
func (f *file) readRuleEdit(key string, value node) {
	items := []string{}
	if value.is(yaml.SequenceNode) {
		items = value.texts()
	} else {
		items = append(items, value.text())
	}
	var rule strings.Builder
	for _, name := range []string{"apiGroups", "resources", "verbs"} {
		if rule.WriteString("\n" + name + ": "); name == key {
			rule.WriteString(`["` + strings.Join(items, `", "`) + `"]`)
		} else {
			rule.WriteString(`["*"]`)
		}
	}
	f.keepUnread(node{in: &document{text: rule.String()}}, "it patches a part of a rule")
}

// namePatches gives each file of JSON patches the name of its target, if all kustomizations agree on it.
func namePatches(set *Set, files []*file) {
	targets := map[string]string{}
	for _, f := range files {
		for path, target := range f.targets {
			if other, used := targets[path]; used && other != target {
				target = ""
			}
			targets[path] = target
		}
	}
	for _, role := range set.Roles {
		if role.Patch && role.Name == "" {
			role.Name = targets[role.File]
		}
	}
}
