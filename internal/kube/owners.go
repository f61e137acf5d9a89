package kube

import (
	"go/types"
	"slices"
)

// What makes and follows owner references, as [DeclaredName] spells it.
const (
	SetControllerReference = ControllerUtilPath + ".SetControllerReference"
	SetOwnerReference      = ControllerUtilPath + ".SetOwnerReference"
	NewControllerRef       = MetaPath + ".NewControllerRef"
	MatchEveryOwner        = runtimeBuilderPath + ".MatchEveryOwner"
	WithKind               = SchemaPath + ".GroupVersion.WithKind"
)

// IsOwnerReference reports whether t is an owner reference, or points to one.
func IsOwnerReference(t types.Type) bool { return Is(t, MetaPath, "OwnerReference") }

// IsClusterScoped reports whether the objects of a built-in kind have no namespace.
func IsClusterScoped(kind string) bool {
	return slices.Contains([]string{
		"APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding", "ClusterTrustBundle",
		"ComponentStatus", "CustomResourceDefinition", "DeviceClass", "DeviceTaintRule", "FlowSchema", "IPAddress", "IngressClass",
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Namespace", "Node", "PersistentVolume",
		"PodSecurityPolicy", "PriorityClass", "PriorityLevelConfiguration", "ResourceClass", "ResourceSlice", "RuntimeClass", "ServiceCIDR",
		"StorageClass", "StorageVersion", "StorageVersionMigration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
		"ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass",
	}, kind)
}
