package main

import (
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/seatrial/seatrial/examples/flagdproxy/api"
	"github.com/seatrial/seatrial/examples/internal/operator"
)

const (
	proxyService = "flagd-proxy-svc"
	proxyPort    = 8015
)

// proxy depends on no FlagSource, so that none can disturb another. It leaves the
// number of replicas to an autoscaler.
func proxy() []any {
	labels := map[string]string{"app.kubernetes.io/name": "flagd-proxy"}
	return []any{
		&appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Name: "flagd-proxy", Labels: labels},
			Spec: appsv1.DeploymentSpec{
				Selector: &metav1.LabelSelector{MatchLabels: labels},
				Template: corev1.PodTemplateSpec{
					ObjectMeta: metav1.ObjectMeta{Labels: labels},
					Spec: corev1.PodSpec{Containers: []corev1.Container{{
						Name:  "flagd-proxy",
						Image: "flagd-proxy:v0.6.4",
						Args:  []string{"start"},
						Ports: []corev1.ContainerPort{{Name: "grpc", ContainerPort: proxyPort}},
					}}},
				},
			},
		},
		&corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: proxyService, Labels: labels},
			Spec: corev1.ServiceSpec{
				Type:     corev1.ServiceTypeClusterIP,
				Selector: labels,
				Ports:    []corev1.ServicePort{{Name: "grpc", Port: proxyPort, TargetPort: intstr.FromString("grpc")}},
			},
		},
	}
}

// environment is for the envFrom of an application's flagd container.
func environment(source *api.FlagSource) *corev1.ConfigMap {
	type flagdSource struct {
		URI      string `json:"uri"`
		Provider string `json:"provider"`
		Selector string `json:"selector"`
	}
	address := fmt.Sprintf("%s.%s.svc:%d", proxyService, operator.Namespace(), proxyPort)
	var sources []flagdSource
	for _, flags := range source.Spec.Sources {
		sources = append(sources, flagdSource{address, "grpc", "core.openfeature.dev/" + source.Namespace + "/" + flags})
	}
	encoded, _ := json.Marshal(sources) // strings cannot fail
	data := map[string]string{"FLAGD_SOURCES": string(encoded)}
	if port := source.Spec.Port; port != nil {
		data["FLAGD_PORT"] = fmt.Sprint(*port)
	}
	if format := source.Spec.LogFormat; format != "" {
		data["FLAGD_LOG_FORMAT"] = format
	}
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: source.Name + "-flagd"}, Data: data}
}
