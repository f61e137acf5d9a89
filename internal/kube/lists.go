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

// stillMutable lists the settings of a controller that can change in a spec which otherwise cannot.
var stillMutable = map[string][]string{
	"Job":                   {Spec + ".Suspend", Spec + ".Parallelism", Spec + ".ActiveDeadlineSeconds"},
	"PersistentVolumeClaim": {Spec + ".Resources", Spec + ".VolumeAttributesClassName"},
	"PersistentVolume":      {Spec + ".Capacity", Spec + ".AccessModes", Spec + ".PersistentVolumeReclaimPolicy", Spec + ".MountOptions", Spec + ".VolumeAttributesClassName"},
}

// ImmutableFields returns the fields of a kind that only its creation can set, and the parts of those that can change all the same.
func ImmutableFields(t types.Type) (fields, except []string) {
	if t == nil || !IsBuiltIn(t) {
		return nil, nil
	}
	return immutable[Named(t).Name()], stillMutable[Named(t).Name()]
}

// MetadataResetByStatus returns the metadata of a built-in kind that a write to its status leaves as it was. Most kinds store it all.
func MetadataResetByStatus(t types.Type) []string {
	if !IsBuiltIn(t) {
		return nil
	}
	switch Named(t).Name() {
	case "Deployment":
		return []string{Labels}
	case "Pod":
		return []string{OwnerReferences}
	case "APIService", "CustomResourceDefinition", "DeviceTaintRule", "FlowSchema", "PodCertificateRequest", "PodGroup", "PriorityLevelConfiguration",
		"ResourceClaim", "ResourcePoolStatusRequest", "ServiceCIDR", "StorageVersion", "StorageVersionMigration", "ValidatingAdmissionPolicy", "VolumeAttachment":
		return []string{Metadata}
	}
	return nil
}

// CreateDropsStatus reports whether t is known to be a kind that starts with a blank status, given that it has the subresource.
func CreateDropsStatus(t types.Type) bool {
	return t != nil && IsObject(t) && (IsCustomResource(t) || IsBuiltIn(t) && !IsCore(t, "Node"))
}

// DemandsVersion reports whether t is known to be a kind that the server does not update without a resourceVersion.
func DemandsVersion(t types.Type) bool {
	return IsTypedObject(t) && (IsCustomResource(t) || IsBuiltIn(t) && slices.Contains([]string{
		"Lease", "PodDisruptionBudget", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "CustomResourceDefinition",
	}, Named(t).Name()))
}
