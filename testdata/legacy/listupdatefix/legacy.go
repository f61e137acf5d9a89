package listupdatefix

import (
	"context"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func runtimeClient(ctx context.Context, c client.Client) {
	var list corev1.PodList
	if err := c.List(ctx, &list, client.MatchingLabels{"app": "shop"}); err != nil {
		return
	}
	for _, pod := range list.Items {
		if pod.Status.Phase != corev1.PodFailed {
			continue
		}
		pod.Status.Reason = "Evicted"
		if err := c.Status().Update(ctx, &pod); err != nil { // error listupdate "conflicts"
			log.Print(err)
		}
	}
}

// Before Go 1.22 all rounds share one variable.
func copyOfRangeVariable(ctx context.Context, cs kubernetes.Interface) (cordoned []*corev1.Node) {
	list, _ := cs.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	for _, node := range list.Items {
		node := node
		node.Spec.Unschedulable = true
		if _, err := cs.CoreV1().Nodes().Update(ctx, &node, metav1.UpdateOptions{}); err != nil { // error listupdate "conflicts"
			continue
		}
		cordoned = append(cordoned, &node)
	}
	return cordoned
}

// nodeClient has the signatures of client-go before v0.18.
type nodeClient interface {
	Get(name string, opts metav1.GetOptions) (*corev1.Node, error)
	List(opts metav1.ListOptions) (*corev1.NodeList, error)
	Update(*corev1.Node) (*corev1.Node, error)
}

func withoutContext(nodes nodeClient) {
	list, _ := nodes.List(metav1.ListOptions{LabelSelector: "spot"})
	for _, node := range list.Items {
		node.Spec.Unschedulable = true
		if _, err := nodes.Update(&node); err != nil { // error listupdate "conflicts"
			log.Print(err)
		}
	}
}
