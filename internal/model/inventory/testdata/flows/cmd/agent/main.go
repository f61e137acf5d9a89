package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/fixtures/shared"
)

var routes = schema.GroupVersionResource{Group: "route.example.com", Version: "v1", Resource: "routes"}

func main() {
	ctx := context.Background()
	config, _ := clientcmd.BuildConfigFromFlags("", "")
	c, _ := client.New(config, client.Options{})
	_ = shared.Remove(ctx, c, &corev1.Node{})
	shared.RunAll(ctx, shared.Drain{Client: c})
	_ = c.Get(ctx, client.ObjectKey{}, &corev1.Pod{}) // needs agent get pods

	set := kubernetes.NewForConfigOrDie(config)
	pods := set.CoreV1().Pods("")
	pods.GetLogs("p", nil)                                                                         // needs agent get pods/log
	_, _ = pods.Patch(ctx, "p", types.MergePatchType, nil, metav1.PatchOptions{}, "status")        // needs agent patch pods/status
	_ = set.BatchV1().Jobs("").DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}) // needs agent deletecollection jobs.batch
	set.CoreV1().RESTClient().Post().Resource("pods").Name("p").SubResource("exec")                // needs agent create pods/exec
	set.CoreV1().RESTClient().Get().AbsPath("/apis")                                               // needs agent gap
	informers.NewSharedInformerFactory(set, 0).Networking().V1().Ingresses().Lister()              // needs agent list ingresses.networking.k8s.io, agent watch ingresses.networking.k8s.io

	broadcaster := record.NewBroadcaster()
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: set.CoreV1().Events("")}) // needs agent create events, agent patch events
	broadcaster.NewRecorder(nil, corev1.EventSource{}).Event(nil, "", "", "")

	any := dynamic.NewForConfigOrDie(config)
	_, _ = any.Resource(routes).Namespace("n").List(ctx, metav1.ListOptions{})                                   // needs agent list routes.route.example.com
	_, _ = any.Resource(appsv1.SchemeGroupVersion.WithResource("daemonsets")).Get(ctx, "", metav1.GetOptions{})  // needs agent get daemonsets.apps
	_, _ = any.Resource(schema.GroupVersionResource{Resource: config.UserAgent}).List(ctx, metav1.ListOptions{}) // needs agent gap
}
