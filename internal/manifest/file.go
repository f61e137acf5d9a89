package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

const isATemplate = "it is a template"

// A file is what one file adds to a Set.
type file struct {
	Set
	path    string
	failure string // why none of it counts as parsed
	refused bool
	// unread holds the documents that parse, but whose meaning depends on the tool that takes them.
	unread       []string
	unreadReason string
	targets      map[string]string // of a kustomization: for the path of each patch, the name of its target
	values       string            // the text, if it may be the values of a Helm chart
}

func (f *file) fail(reason string) { f.failure = cmp.Or(f.failure, reason) }

func (f *file) refuse(reason string) { f.failure, f.refused = reason, true }

func (f *file) keepUnread(n node, reason string) {
	if !n.in.unread {
		n.in.unread, f.unread, f.unreadReason = true, append(f.unread, n.in.text), cmp.Or(f.unreadReason, reason)
	}
}

func parse(path string, content []byte) *file {
	if content = toUTF8(content); !bytes.Contains(content, []byte("\n")) {
		content = bytes.ReplaceAll(content, []byte("\r"), []byte("\n"))
	}
	text := withoutSchemas(content)
	f := parseText(path, text)
	templated := containsAny(text, "{{", "{%")
	if strings.Contains(f.failure, "unknown anchor") {
		f = parseText(path, string(content)) // it may be in a schema
	}
	switch {
	case f.failure != "":
		if templated && !f.refused {
			f.failure = isATemplate
		}
		f.Set = Set{}
		if f.refused || matters(text) {
			f.Unparsed = []*Unparsed{skim(path, f.failure, f.refused, text)}
		}
	case len(f.unread) > 0:
		f.Unparsed = []*Unparsed{skim(path, f.unreadReason, false, strings.Join(f.unread, "\n"))}
	}
	if strings.HasPrefix(filepath.Base(path), "values") {
		f.values = text
	}
	return f
}

func parseText(path, text string) *file {
	f := &file{path: path, targets: map[string]string{}}
	// A directive on a line of its own may leave out the documents that follow.
	if isTemplate(path) || strings.HasPrefix(text, "{{") || strings.Contains(text, "\n{{") {
		f.fail(isATemplate)
	}
	for linesBefore, part := range documents(text) {
		if f.failure == "" && (matters(part) || containsAny(part, ": &", "- &")) {
			f.readDocument(linesBefore, part, "")
		}
	}
	return f
}

// readDocument reads an object, or a patch for the named target.
func (f *file) readDocument(linesBefore int, text, target string) {
	if len(text) > maxDocumentMiB<<20 {
		f.refuse(fmt.Sprintf("a document in it is larger than the limit of %d MiB", maxDocumentMiB))
		return
	}
	var top yaml.Node
	if err := yaml.Unmarshal([]byte(text), &top); err != nil {
		f.fail(fmt.Sprintf("the document at line %d is not valid: %v", linesBefore+1, err))
		return
	}
	if _, added := growth(&top, map[*yaml.Node]int{}); added > maxNodes {
		f.refuse("its aliases expand to more than a million values")
		return
	}
	if hasPlaceholder(&top) {
		f.fail(isATemplate)
	}
	for _, y := range top.Content {
		if n := (node{y, &document{file: f, linesBefore: linesBefore, text: text}}); n.is(yaml.SequenceNode) {
			f.readPatch(n, target)
		} else if n.is(yaml.MappingNode) {
			f.readObject(n, "")
		} else if n.exists() {
			f.fail("it holds no object")
		}
	}
}

// readObject takes the kind from the object, or else from the list that holds it.
func (f *file) readObject(object node, listed string) {
	kind, spec := listed, object.get("spec")
	if n := object.get("kind"); n.is(yaml.ScalarNode) {
		kind = n.text()
	}
	// Custom resources have such kinds too: a Role of a database, or a Job of a scheduler.
	if n := object.get("apiVersion"); n.is(yaml.ScalarNode) {
		if group, _, _ := strings.Cut(n.text(), "/"); strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") && group != "operators.coreos.com" && group != "authorization.openshift.io" {
			kind = ""
		}
	}
	switch kind {
	case "Role", "ClusterRole":
		f.readRole(object, kind == "ClusterRole")
	case "RoleBinding", "ClusterRoleBinding":
		f.readBinding(object, kind == "ClusterRoleBinding")
	case "Pod":
		f.readWorkload(kind, object, object.get("metadata"), spec)
	case "Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "Job":
		f.readWorkload(kind, object, object.get("metadata"), spec.get("template", "spec"))
	case "CronJob":
		f.readWorkload(kind, object, object.get("metadata"), spec.get("jobTemplate", "spec", "template", "spec"))
	case "ClusterServiceVersion":
		f.readClusterServiceVersion(object)
	case "CustomResourceDefinition":
		f.readCRD(object)
	case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration":
		f.readWebhooks(object, kind == "MutatingWebhookConfiguration")
	default:
		if element, isList := strings.CutSuffix(kind, "List"); isList {
			for _, item := range object.get("items").items() {
				f.readObject(item, element)
			}
		} else if strings.EqualFold(strings.TrimSuffix(filepath.Base(f.path), filepath.Ext(f.path)), "kustomization") && object.in.linesBefore == 0 || kind == "Kustomization" {
			f.readKustomization(object)
		} else if containsAny(object.in.text, "verbs:", `verbs"`, "subresources:", "clientConfig:") {
			f.keepUnread(object, "it holds settings for another tool")
		}
	}
}
