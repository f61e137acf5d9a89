package main

import (
	"context"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=delete

func main() {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: server.Options{BindAddress: "0"}})
	utilruntime.Must(err)
	err = mgr.GetClient().DeleteAllOf(context.Background(), &corev1.Pod{}, client.InNamespace(os.Args[1]))
	if apierrors.IsForbidden(err) {
		fmt.Println("refused")
		return
	}
	utilruntime.Must(err)
	fmt.Println("works")
}
