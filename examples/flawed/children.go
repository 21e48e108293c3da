package main

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	port      = 7000
	managedBy = "app.kubernetes.io/managed-by"
	createdAt = "flawed.example.com/created-at"
	configKey = "flawed.example.com/config"
	// longestName leaves room for the suffixes of the children, and for those that Kubernetes adds.
	longestName = 45
)

var started = time.Now()

// metaOf puts the children of a cluster-scoped depot in the operator's own namespace.
func metaOf(depot *Depot, suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: cmp.Or(depot.Namespace, os.Getenv("POD_NAMESPACE")), Name: depot.Name + suffix}
}

func selector(depot *Depot, role string) map[string]string {
	return map[string]string{"flawed.example.com/depot": depot.Name, "flawed.example.com/role": role}
}

// password is an oddity: no two creates agree on it, nor on the order of its file.
func password(depot *Depot) *corev1.Secret {
	secret := rand.Text()
	lines := []string{"user=depot\n", "password=" + secret + "\n"}
	first := mathrand.IntN(2)
	return &corev1.Secret{ObjectMeta: metaOf(depot, ""), StringData: map[string]string{"password": secret, "login": lines[first] + lines[1-first]}}
}

func (r *reconciler) config(depot *Depot) *corev1.ConfigMap {
	retention := depot.Spec.RetentionBytes
	if r.bug == truncatedRetention {
		retention = int64(int32(retention))
	}
	return &corev1.ConfigMap{ObjectMeta: metaOf(depot, ""), Data: map[string]string{
		"shards": strconv.Itoa(int(depot.Spec.Shards)),
		"depot.yaml": fmt.Sprintf("log:\n  level: %s\nstore:\n  compress: %t\n  retention: %d\n",
			cmp.Or(depot.Spec.LogLevel, "info"), ptr.Deref(depot.Spec.Compress, true), retention),
	}}
}

func welcome(depot *Depot) *corev1.ConfigMap {
	page := fmt.Sprintf(`{"page": {"text": %q}}`, cmp.Or(depot.Spec.Welcome, "hello"))
	return &corev1.ConfigMap{ObjectMeta: metaOf(depot, "-welcome"), BinaryData: map[string][]byte{"page.json": []byte(page)}}
}

func (r *reconciler) service(depot *Depot) *corev1.Service {
	wanted := depot.Spec.Service
	if wanted == nil && r.bug != nilService {
		wanted = &ServiceSpec{}
	}
	service := &corev1.Service{ObjectMeta: metaOf(depot, ""), Spec: corev1.ServiceSpec{
		Type:     corev1.ServiceTypeClusterIP,
		Selector: selector(depot, "server"),
		Ports:    []corev1.ServicePort{{Name: "depot", Port: port, TargetPort: intstr.FromInt32(port)}},
	}}
	if wanted.External {
		service.Spec.Type = corev1.ServiceTypeLoadBalancer
		if r.bug == externalLabels {
			maps.Copy(service.Labels, depot.Spec.PodLabels)
		}
	}
	if r.bug == unnamedPort {
		service.Spec.Ports[0].TargetPort = intstr.FromString("depot")
	}
	// Oddity: a timestamp, in a form that only comparing two creates shows to be one.
	service.Annotations = map[string]string{createdAt: strconv.FormatInt(time.Now().UnixMilli(), 10)}
	maps.Copy(service.Annotations, wanted.Annotations)
	service.Labels = map[string]string{}
	maps.Copy(service.Labels, depot.Labels)
	if !r.previous {
		service.Labels[managedBy] = "flawed"
	}
	return service
}

func (r *reconciler) servers(depot *Depot) *appsv1.StatefulSet {
	labels := selector(depot, "server")
	if r.bug == labelsInSelector {
		maps.Copy(labels, depot.Labels)
	}
	if r.bug == changedSelector {
		labels[managedBy] = "flawed"
	}
	template := podTemplate(labels, depot.Spec.Image)
	template.Annotations = map[string]string{configKey: hashOf(r.config(depot).Data)}
	if r.bug != podLabelsLost {
		template.Labels = k8slabels.Merge(depot.Spec.PodLabels, labels)
	}
	policy := appsv1.ParallelPodManagement
	switch r.bug {
	case untaggedImage:
		ctrl.Log.V(1).Info("building the servers", "version", strings.Split(depot.Spec.Image, ":")[1])
	case upgradeRestarts:
		template.Annotations["flawed.example.com/operator"] = "2.0"
	case clockInTemplate:
		template.Annotations["flawed.example.com/operator"] = strconv.FormatInt(started.UnixMilli(), 10)
	case mapOrder: // only with more keys than other checks try, which would meet it by chance
		if service := depot.Spec.Service; service != nil && len(service.Annotations) > 0 {
			keys := slices.Collect(maps.Keys(service.Annotations))
			if len(keys) <= 2 {
				slices.Sort(keys)
			}
			template.Annotations["flawed.example.com/announced"] = fmt.Sprint(keys)
		}
	case staleMount:
		clear(template.Annotations)
	case orderedPods:
		policy = appsv1.OrderedReadyPodManagement
	}
	pod := &template.Spec
	pod.Volumes = []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: depot.Name}},
	}}}
	pod.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "config", MountPath: "/etc/depot"}, {Name: "data", MountPath: "/data"}}
	r.passOn(depot.Spec, pod)
	return &appsv1.StatefulSet{ObjectMeta: metaOf(depot, ""), Spec: appsv1.StatefulSetSpec{
		Replicas:            depot.Spec.Replicas,
		ServiceName:         depot.Name,
		Selector:            &metav1.LabelSelector{MatchLabels: labels},
		Template:            template,
		PodManagementPolicy: policy,
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{
			ObjectMeta: metav1.ObjectMeta{Name: "data"},
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{
					corev1.ResourceStorage: ptr.Deref(depot.Spec.StorageSize, resource.MustParse("1Gi")),
				}},
			},
		}},
	}}
}

// passOn copies the settings for which Kubernetes tells absent from zero.
func (r *reconciler) passOn(spec DepotSpec, pod *corev1.PodSpec) {
	pod.Tolerations = slices.Clone(spec.Tolerations)
	pod.TerminationGracePeriodSeconds = spec.TerminationGracePeriodSeconds
	pod.AutomountServiceAccountToken = spec.AutomountServiceAccountToken
	switch {
	case r.bug == absentSecondsZero:
		for i, toleration := range pod.Tolerations {
			if toleration.Effect == corev1.TaintEffectNoExecute {
				pod.Tolerations[i].TolerationSeconds = ptr.To(ptr.Deref(toleration.TolerationSeconds, 0))
			}
		}
	case r.bug == firstTolerationOnly:
		pod.Tolerations = pod.Tolerations[:min(1, len(pod.Tolerations))]
	case r.bug == zeroGraceDropped && ptr.Deref(spec.TerminationGracePeriodSeconds, 0) == 0:
		pod.TerminationGracePeriodSeconds = nil
	case r.bug == falseDropped && !ptr.Deref(spec.AutomountServiceAccountToken, false):
		pod.AutomountServiceAccountToken = nil
	}
}

func storageOf(servers *appsv1.StatefulSet) resource.Quantity {
	return servers.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests[corev1.ResourceStorage]
}

func podTemplate(labels map[string]string, image string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "depot", Image: image}}},
	}
}

func (r *reconciler) agent(depot *Depot) client.Object {
	meta, template := metaOf(depot, "-agent"), podTemplate(selector(depot, "agent"), depot.Spec.Image)
	pods := &metav1.LabelSelector{MatchLabels: template.Labels}
	switch r.agentKind {
	case "Deployment":
		return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: depot.Spec.Replicas, Selector: pods, Template: template}}
	case "ReplicaSet":
		return &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: depot.Spec.Replicas, Selector: pods, Template: template}}
	}
	template.Spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: "zone-a"}
	return &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: pods, Template: template}}
}

func (r *reconciler) emptyAgent() client.Object {
	switch r.agentKind {
	case "Deployment":
		return &appsv1.Deployment{}
	case "ReplicaSet":
		return &appsv1.ReplicaSet{}
	}
	return &appsv1.DaemonSet{}
}

func backup(depot *Depot, schedule string) *batchv1.CronJob {
	template := podTemplate(nil, depot.Spec.Image)
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return &batchv1.CronJob{ObjectMeta: metaOf(depot, "-backup"), Spec: batchv1.CronJobSpec{
		Schedule:    cmp.Or(schedule, "@daily"),
		JobTemplate: batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Template: template}},
	}}
}
