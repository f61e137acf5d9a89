package kube

import "go/types"

// IsLease reports whether t is a Lease, which its holder makes again if it is deleted.
func IsLease(t types.Type) bool { return Is(t, "k8s.io/api/coordination/v1", "Lease") }
