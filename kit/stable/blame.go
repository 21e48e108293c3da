package stable

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

var (
	podKind        = corev1.SchemeGroupVersion.WithKind("Pod")
	replicaSetKind = appsv1.SchemeGroupVersion.WithKind("ReplicaSet")
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

func podSelector(workload *unstructured.Unstructured) (string, bool) {
	fields, ok := node{workload.Object}.at("spec", "selector").value.(map[string]any)
	workloads := []string{"DaemonSet.apps", "Deployment.apps", "Job.batch", "ReplicaSet.apps", "StatefulSet.apps"}
	if !ok || !slices.Contains(workloads, workload.GroupVersionKind().GroupKind().String()) {
		return "", false
	}
	var spec metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spec) != nil {
		return "", false
	}
	selector, err := metav1.LabelSelectorAsSelector(&spec)
	if err != nil {
		return "", false
	}
	return selector.String(), true
}

// blame turns the status of a workload into a failure if one of its newest pods is
// stuck. Older pods do not count: the rollout may be the cure for them.
func blame(status Status, workload *unstructured.Unstructured, replicaSets, pods []*unstructured.Unstructured) Status {
	o := node{workload.Object}
	if _, stale := behind(o, o.at("status", "observedGeneration")); stale {
		return status
	}
	for _, pod := range pods {
		if pod.GetDeletionTimestamp() != nil || !isNewest(pod, workload, replicaSets) {
			continue
		}
		// A Job has its own limit on crashes.
		if cause := stuckContainer(node{pod.Object}, workload.GetKind() != "Job"); cause != "" {
			return Status{State: Failed, Reason: "pod " + pod.GetName() + ": " + cause}
		}
	}
	return status
}

func isNewest(pod, workload *unstructured.Unstructured, replicaSets []*unstructured.Unstructured) bool {
	o, labels := node{workload.Object}, pod.GetLabels()
	switch workload.GetKind() {
	case "Deployment":
		// By the template too: the controller may observe a new generation before it raises the revision.
		return slices.ContainsFunc(replicaSets, func(set *unstructured.Unstructured) bool {
			return metav1.IsControlledBy(pod, set) && metav1.IsControlledBy(set, workload) &&
				set.GetAnnotations()[revisionAnnotation] == workload.GetAnnotations()[revisionAnnotation] &&
				sameTemplate(set, workload)
		})
	case "StatefulSet":
		return metav1.IsControlledBy(pod, workload) && labels[appsv1.StatefulSetRevisionLabel] == o.at("status", "updateRevision").text()
	case "DaemonSet":
		return metav1.IsControlledBy(pod, workload) && labels["pod-template-generation"] == workload.GetAnnotations()[appsv1.DeprecatedTemplateGeneration]
	}
	return metav1.IsControlledBy(pod, workload)
}
