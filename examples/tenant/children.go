package main

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/seatrial/seatrial/examples/internal/operator"
	"github.com/seatrial/seatrial/kit/child"
)

const serverPort = 9000

// children has a StatefulSet for each zone. That of a removed zone is pruned.
func children(t *Tenant, root *corev1.Secret) []any {
	servers := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: t.Name + "-servers", Labels: labels(t, "server")},
		Spec: corev1.ServiceSpec{
			ClusterIP: corev1.ClusterIPNone,
			Selector:  labels(t, "server"),
			Ports:     []corev1.ServicePort{{Name: "storage", Port: serverPort, TargetPort: intstr.FromString("storage")}},
		},
	}
	all := []any{servers, agent(t)}
	if t.Spec.CredentialsSecret == "" {
		all = append(all, root)
	}
	for _, z := range t.Spec.Zones {
		all = append(all, child.RestartOn(zone(t, z, servers.Name, root.Name), root))
	}
	return all
}

func labels(t *Tenant, component string) map[string]string {
	return map[string]string{"app.kubernetes.io/name": "tenant", "app.kubernetes.io/instance": t.Name, "app.kubernetes.io/component": component}
}

func zone(t *Tenant, z Zone, service, credentials string) *appsv1.StatefulSet {
	selector := labels(t, "server")
	selector["tenant.example.org/zone"] = z.Name
	pod := corev1.PodSpec{
		NodeSelector: z.NodeSelector,
		Containers: []corev1.Container{{
			Name:         "server",
			Image:        t.Spec.Image,
			EnvFrom:      []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: credentials}}}},
			Ports:        []corev1.ContainerPort{{Name: "storage", ContainerPort: serverPort}},
			VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/data"}},
		}},
	}
	for _, given := range z.Tolerations {
		toleration := corev1.Toleration{Key: given.Key, Operator: given.Operator, Value: given.Value, Effect: given.Effect}
		if given.TolerationSeconds != nil {
			toleration.TolerationSeconds = &given.TolerationSeconds.Seconds
		}
		pod.Tolerations = append(pod.Tolerations, toleration)
	}
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: t.Name + "-" + z.Name, Labels: selector},
		Spec: appsv1.StatefulSetSpec{
			Replicas:             &z.Servers,
			ServiceName:          service,
			Selector:             &metav1.LabelSelector{MatchLabels: selector},
			PodManagementPolicy:  appsv1.ParallelPodManagement, // in order, a pod on a bad image would outlast the rollback
			VolumeClaimTemplates: operator.DataClaim(z.Storage),
			Template:             corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selector}, Spec: pod},
		},
	}
}

func agent(t *Tenant) *appsv1.DaemonSet {
	selector := labels(t, "agent")
	return &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: t.Name + "-agent", Labels: selector},
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: selector},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: selector},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "agent", Image: t.Spec.Agent.Image}}},
			},
		},
	}
}
