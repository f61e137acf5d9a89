package maporder

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func byName(ctx context.Context, c client.Client, service *corev1.Service, ports map[string]int32) error {
	var all []corev1.ServicePort
	for name, port := range ports { // warning maporder "Spec.Ports"
		all = append(all, corev1.ServicePort{Name: name, Port: port})
	}
	service.Spec.Ports = all
	return c.Update(ctx, service)
}

func byNumber(ctx context.Context, c client.Client, service *corev1.Service, hosts map[int32]string) error {
	var all []string
	for _, host := range hosts { // warning maporder "Spec.ExternalIPs"
		all = append(all, fmt.Sprint(host))
	}
	service.Spec.ExternalIPs = all
	return c.Update(ctx, service)
}

func sharedVariable(ctx context.Context, c client.Client, service *corev1.Service, protocols map[string]string) error {
	var all []corev1.ServicePort
	for name, protocol := range protocols { // warning maporder "Spec.Ports"
		all = append(all, corev1.ServicePort{Name: name, AppProtocol: &protocol})
	}
	service.Spec.Ports = all
	return c.Update(ctx, service)
}
