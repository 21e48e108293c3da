package main

import (
	"fmt"
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/examples/internal/operator"
	"github.com/seatrial/seatrial/kit/child"
)

const (
	clientPort   = 2181
	quorumPort   = 2888
	electionPort = 3888
	adminPort    = 8080
	configFile   = "/config/zoo.cfg"
)

// children lists the configuration ahead of the pods that read it.
func children(e *Ensemble) []any {
	config := &corev1.ConfigMap{ObjectMeta: metadata(e, "-config"), Data: map[string]string{"zoo.cfg": zooCfg(e)}}

	clients := service(e, "-client", e.Spec.ClientService, corev1.ServicePort{Name: "client", Port: clientPort})

	admin := service(e, "-admin-server", e.Spec.AdminServerService.Service, corev1.ServicePort{Name: "admin", Port: adminPort})
	if e.Spec.AdminServerService.External {
		admin.Spec.Type = corev1.ServiceTypeLoadBalancer
	}

	headless := service(e, "-headless", e.Spec.HeadlessService,
		corev1.ServicePort{Name: "quorum", Port: quorumPort}, corev1.ServicePort{Name: "election", Port: electionPort})
	headless.Spec.ClusterIP = corev1.ClusterIPNone
	headless.Spec.PublishNotReadyAddresses = true // no member is ready until they have found each other
	if domain := strings.TrimSuffix(e.Spec.DomainName, "."); domain != "" {
		headless.Annotations["external-dns.alpha.kubernetes.io/hostname"] = headless.Name + "." + domain + "."
	}

	// ZooKeeper reads its configuration once, so a new one has to make new pods.
	return []any{config, clients, admin, headless, child.RestartOn(members(e, config, headless), config)}
}

func labels(e *Ensemble) map[string]string {
	return map[string]string{"app.kubernetes.io/name": "zookeeper", "app.kubernetes.io/instance": e.Name}
}

func metadata(e *Ensemble, suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: e.Name + suffix, Labels: labels(e), Annotations: map[string]string{}}
}

func service(e *Ensemble, suffix string, custom Service, ports ...corev1.ServicePort) *corev1.Service {
	for i := range ports {
		ports[i].TargetPort = intstr.FromString(ports[i].Name)
	}
	s := &corev1.Service{
		ObjectMeta: metadata(e, suffix),
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: labels(e), Ports: ports},
	}
	maps.Copy(s.Annotations, custom.Annotations)
	return s
}

func zooCfg(e *Ensemble) string {
	lines := []string{
		"dataDir=/data",
		"initLimit=10",
		"syncLimit=5",
		"quorumListenOnAllIPs=true", // a new pod's own name may not resolve yet
		fmt.Sprint("clientPort=", clientPort),
		fmt.Sprint("admin.serverPort=", adminPort),
		fmt.Sprint("tickTime=", ptr.Deref(e.Spec.Config.TickTime, 2000)),
	}
	if limit := e.Spec.Config.MaxClientCnxns; limit != nil {
		lines = append(lines, fmt.Sprint("maxClientCnxns=", *limit))
	}
	for i := range e.Spec.Replicas {
		lines = append(lines, fmt.Sprintf("server.%d=%[2]s-%[3]d.%[2]s-headless:%[4]d:%[5]d", i+1, e.Name, i, quorumPort, electionPort))
	}
	return strings.Join(lines, "\n") + "\n"
}

func members(e *Ensemble, config *corev1.ConfigMap, headless *corev1.Service) *appsv1.StatefulSet {
	zookeeper := corev1.Container{
		Name:    "zookeeper",
		Image:   e.Spec.Image,
		Command: []string{"sh", "-ec", `expr "${HOSTNAME##*-}" + 1 > /data/myid; exec zkServer.sh start-foreground ` + configFile},
		Ports: []corev1.ContainerPort{
			{Name: "client", ContainerPort: clientPort}, {Name: "admin", ContainerPort: adminPort},
			{Name: "quorum", ContainerPort: quorumPort}, {Name: "election", ContainerPort: electionPort},
		},
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:   corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"zkServer.sh", "status", configFile}}},
			TimeoutSeconds: 10,
		},
		VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/data"}, {Name: "config", MountPath: "/config"}},
	}
	return &appsv1.StatefulSet{
		ObjectMeta: metadata(e, ""),
		Spec: appsv1.StatefulSetSpec{
			Replicas:    &e.Spec.Replicas,
			ServiceName: headless.Name,
			Selector:    &metav1.LabelSelector{MatchLabels: labels(e)},
			// In order, the first member would wait for a quorum for ever, and a pod on
			// a bad image would outlast the rollback.
			PodManagementPolicy:  appsv1.ParallelPodManagement,
			VolumeClaimTemplates: operator.DataClaim(e.Spec.Storage),
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels(e)},
				Spec: corev1.PodSpec{
					NodeSelector: e.Spec.NodeSelector,
					Containers:   []corev1.Container{zookeeper},
					Volumes: []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
						ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: config.Name}},
					}}},
				},
			},
		},
	}
}
