package webhookbypass

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

// A verb asks the server to give obj another owner, and names the version exactly as spelt.
type verb func(s *cluster.Sandbox, obj *unstructured.Unstructured, version, owner string) error

func put(s *cluster.Sandbox, obj *unstructured.Unstructured, version, owner string) error {
	obj.SetResourceVersion(version)
	cluster.Annotate(obj, ownerKey, owner)
	return s.Client.Update(s.Context(), obj)
}

func mergePatch(s *cluster.Sandbox, obj *unstructured.Unstructured, version, owner string) error {
	body := fmt.Appendf(nil, `{"metadata": {"resourceVersion": %q, "annotations": {%q: %q}}}`, version, ownerKey, owner)
	return s.Client.Patch(s.Context(), obj, client.RawPatch(types.MergePatchType, body))
}

func jsonPatch(s *cluster.Sandbox, obj *unstructured.Unstructured, version, owner string) error {
	body := fmt.Appendf(nil, `[
		{"op": "replace", "path": "/metadata/resourceVersion", "value": %q},
		{"op": "replace", "path": "/metadata/annotations/example.com~1owner", "value": %q}]`, version, owner)
	return s.Client.Patch(s.Context(), obj, client.RawPatch(types.JSONPatchType, body))
}

func apply(s *cluster.Sandbox, obj *unstructured.Unstructured, version, owner string) error {
	body := fmt.Appendf(nil, `{"apiVersion": %q, "kind": %q, "metadata": {"name": %q, "resourceVersion": %q, "annotations": {%q: %q}}}`,
		obj.GetAPIVersion(), obj.GetKind(), obj.GetName(), version, ownerKey, owner)
	return s.Client.Patch(s.Context(), obj, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner("intruder"), client.ForceOwnership)
}
