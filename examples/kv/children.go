package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func selector(s *KVStore) map[string]string { return map[string]string{"app": "kv", "store": s.Name} }

func children(s *KVStore) []any {
	own := metav1.ObjectMeta{Name: s.Name, Namespace: s.Namespace}
	settings, _ := json.Marshal(s.Spec.Settings) // it has only strings
	set := &appsv1.StatefulSet{ObjectMeta: own, Spec: appsv1.StatefulSetSpec{
		Replicas: &s.Spec.Replicas, ServiceName: s.Name, Selector: &metav1.LabelSelector{MatchLabels: selector(s)}, Template: template(s),
		PodManagementPolicy: appsv1.ParallelPodManagement,
	}}
	if *bug == inOrder {
		set.Spec.PodManagementPolicy = appsv1.OrderedReadyPodManagement
	}
	return []any{
		&corev1.ConfigMap{ObjectMeta: own, Data: map[string]string{"settings.json": string(settings)}},
		&corev1.Service{ObjectMeta: own, Spec: corev1.ServiceSpec{
			ClusterIP: corev1.ClusterIPNone, PublishNotReadyAddresses: true, Selector: selector(s), Ports: []corev1.ServicePort{{Name: "http", Port: 8080}},
		}},
		set,
	}
}

func template(s *KVStore) corev1.PodTemplateSpec {
	summed, readyAt := s.Spec.Settings, "/ready"
	switch *bug {
	case keepsGreeting:
		summed.Greeting = ""
	case readyTooSoon:
		readyAt = "/settings"
	}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: selector(s), Annotations: map[string]string{"kv.example.org/settings": fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", summed)))}},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{
				Name: "server", Image: "example.org/kv:1",
				Env: []corev1.EnvVar{
					{Name: "PEERS", Value: s.Name}, {Name: "EVICTION", Value: s.Spec.Eviction}, {Name: "CONVERT", Value: fmt.Sprint(*bug != neverConverts)},
				},
				VolumeMounts:   []corev1.VolumeMount{{Name: "settings", MountPath: "/etc/kv"}},
				ReadinessProbe: &corev1.Probe{PeriodSeconds: 1, ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: readyAt, Port: intstr.FromInt32(8080)}}},
			}},
			Volumes: []corev1.Volume{{Name: "settings", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: s.Name}}}}},
		},
	}
}
