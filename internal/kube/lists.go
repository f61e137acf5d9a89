package kube

import (
	"go/types"
	"slices"
)

// A SharedList is a list in an object to which several controllers add their own entries.
type SharedList struct {
	Field string // a selector from the object
	Key   string // its name in JSON
	// Keyed lists have a merge key, so a strategic patch changes single entries.
	Keyed bool
	kinds []string // of the core group; nil for every kind
}

// SharedLists holds the shared lists that Kubernetes itself defines.
var SharedLists = []SharedList{
	{Field: Finalizers, Key: "finalizers", Keyed: true},
	{Field: OwnerReferences, Key: "ownerReferences", Keyed: true},
	{Field: Spec + ".Taints", Key: "taints", kinds: []string{"Node"}},
	{Field: Conditions, Key: "conditions", Keyed: true, kinds: []string{"Node", "Pod"}},
}

// In reports whether objects of type t have the list. t is nil if it is unknown.
func (l SharedList) In(t types.Type) bool { return l.kinds == nil || t != nil && IsCore(t, l.kinds...) }

// GetsSystemFinalizers reports whether t is a built-in kind on which Kubernetes' own controllers keep finalizers.
func GetsSystemFinalizers(t types.Type) bool {
	return IsBuiltIn(t) && slices.Contains([]string{
		"Pod", "Service", "PersistentVolume", "PersistentVolumeClaim", "VolumeAttachment", "VolumeAttributesClass",
		"ResourceClaim", "ServiceCIDR", "CustomResourceDefinition",
	}, Named(t).Name())
}

// immutable lists, by built-in kind, what cannot change once the object exists.
var immutable = map[string][]string{
	"Job": {Spec}, "Pod": {Spec}, "PersistentVolumeClaim": {Spec}, "PersistentVolume": {Spec},
	"Secret": {"Type", "Immutable"}, "ConfigMap": {"Immutable"}, "Service": {Spec + ".ClusterIP", Spec + ".ClusterIPs"},
	"RoleBinding": {"RoleRef"}, "ClusterRoleBinding": {"RoleRef"},
	"Deployment": {Spec + ".Selector"}, "DaemonSet": {Spec + ".Selector"}, "ReplicaSet": {Spec + ".Selector"},
	"StatefulSet":   {Spec + ".Selector", Spec + ".ServiceName", Spec + ".VolumeClaimTemplates", Spec + ".PodManagementPolicy"},
	"StorageClass":  {"Provisioner", "Parameters", "ReclaimPolicy", "VolumeBindingMode"},
	"PriorityClass": {"Value", "PreemptionPolicy"}, "CSIDriver": {Spec}, "CertificateSigningRequest": {Spec},
}

// ImmutableFields returns the fields of a kind that only its creation can set.
func ImmutableFields(t types.Type) []string {
	if t == nil || !IsBuiltIn(t) {
		return nil
	}
	return immutable[Named(t).Name()]
}
