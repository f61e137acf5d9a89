package webhookbypass

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

const ownerKey = "example.com/owner"

// A row has what became of a forbidden change, for each spelling of the version in the order of [spellings].
// It is "stored" if a fresh read shows the change, and otherwise the server's answer.
type row string

func spellings(current, stale string) []string {
	return []string{current, stale, "", "0", "00", "0" + current}
}

// byVerb has the rows of one kind.
type byVerb struct{ Put, MergePatch, JSONPatch, Apply row }

type outcome struct {
	Widget, ConfigMap byVerb
	// Unconditional has the answers to harmless PUTs of the ConfigMap with the versions "" and "0".
	Unconditional []int
	// StaleClient is the answer to a harmless PUT of a ConfigMap that has since got another annotation.
	StaleClient int
}

func changeOwner(s *cluster.Sandbox, webhook cluster.Webhook) outcome {
	s.Install("guard", webhook, "widgets", "configmaps")
	widgets, configMaps := api.GroupVersion.WithKind("Widget"), corev1.SchemeGroupVersion.WithKind("ConfigMap")
	result := outcome{Widget: tryEveryVerb(s, widgets), ConfigMap: tryEveryVerb(s, configMaps)}

	stale := createAndOutdate(s, configMaps, "harmless")
	result.StaleClient = s.Answer(s.Client.Update(s.Context(), stale))
	for _, version := range []string{"", "0"} {
		obj := cluster.Stored(s, stale)
		cluster.Annotate(obj, "example.com/note", "sent with version "+version)
		obj.SetResourceVersion(version)
		result.Unconditional = append(result.Unconditional, s.Answer(s.Client.Update(s.Context(), obj)))
	}
	return result
}

// createAndOutdate stores an object that has an owner, and returns a stale copy.
func createAndOutdate(s *cluster.Sandbox, kind schema.GroupVersionKind, name string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	obj.SetNamespace(s.Namespace)
	obj.SetName(name)
	cluster.Annotate(obj, ownerKey, "rightful")
	cluster.Touch(s, cluster.Create(s, obj))
	return obj
}

func tryEveryVerb(s *cluster.Sandbox, kind schema.GroupVersionKind) byVerb {
	return byVerb{
		Put:        tryEverySpelling(s, createAndOutdate(s, kind, "put"), put),
		MergePatch: tryEverySpelling(s, createAndOutdate(s, kind, "merge-patch"), mergePatch),
		JSONPatch:  tryEverySpelling(s, createAndOutdate(s, kind, "json-patch"), jsonPatch),
		Apply:      tryEverySpelling(s, createAndOutdate(s, kind, "apply"), apply),
	}
}

func tryEverySpelling(s *cluster.Sandbox, stale *unstructured.Unstructured, send verb) row {
	var cells []string
	current := cluster.Stored(s, stale)
	for i := range spellings("", "") {
		owner := fmt.Sprint("intruder-", i)
		// A stored change makes a new version, so the spelling is worked out anew each time.
		version := spellings(current.GetResourceVersion(), stale.GetResourceVersion())[i]
		cell := strconv.Itoa(s.Answer(send(s, current, version, owner)))
		if current = cluster.Stored(s, stale); current.GetAnnotations()[ownerKey] == owner {
			cell = "stored"
		}
		cells = append(cells, cell)
	}
	return row(strings.Join(cells, " "))
}
