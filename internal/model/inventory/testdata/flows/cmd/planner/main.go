// The planner gives functions what they have returned, and they have a helper make more.
package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type plan struct{ stages map[int][]client.Object }

func newPlan() *plan { return &plan{stages: map[int][]client.Object{}} }

func extend(p *plan, obj client.Object) *plan {
	if p == nil {
		p = newPlan()
	}
	p.stages[0] = append(p.stages[0], obj)
	return p
}

func main() {
	config, _ := rest.InClusterConfig()
	c, _ := client.New(config, client.Options{})
	var additions, removals *plan
	for range 3 {
		additions = extend(additions, &corev1.Pod{})
		removals = extend(removals, &corev1.Secret{})
	}
	for _, obj := range additions.stages[0] {
		_ = c.Create(context.Background(), obj) // needs planner create pods
	}
	for _, obj := range removals.stages[0] {
		_ = c.Delete(context.Background(), obj) // needs planner delete secrets
	}
}
