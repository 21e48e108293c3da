package stable

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var perhapsMended = Status{State: Progressing, Reason: "it passed its progress deadline, perhaps on an earlier template"}

func pastDeadline(deployment node) Status {
	return Status{State: Failed, Reason: deployment.condition("Progressing").why("")}
}

func progressDeadline(deployment node) time.Duration {
	return time.Duration(deployment.at("spec", "progressDeadlineSeconds").numberOr(600)) * time.Second
}

// editedSinceDeadline reports whether a manager of the pod template has written since
// ProgressDeadlineExceeded was set. Its write may have been to another field, and then
// the condition is never set again, so a write counts for one deadline only.
func editedSinceDeadline(deployment node) bool {
	exceeded, ok := deployment.condition("Progressing").at("lastUpdateTime").time()
	return ok && slices.ContainsFunc(deployment.at("metadata", "managedFields").items(), func(entry node) bool {
		written, ok := entry.at("time").time()
		return ok && entry.at("fieldsV1", "f:spec", "f:template").exists() &&
			!written.Before(exceeded) && time.Since(written) < progressDeadline(deployment)
	})
}

// A doubt holds back a Deployment's ProgressDeadlineExceeded, which outlives the
// template that it is about. If nothing moves it is never rewritten, so the doubt
// lasts for one more deadline at most.
type doubt struct {
	generation int64
	until      time.Time
}

// weigh returns the status to believe, and a channel that says when to ask again.
func (d *doubt) weigh(status Status, obj *unstructured.Unstructured, replicaSets []*unstructured.Unstructured) (Status, <-chan time.Time) {
	if status == perhapsMended { // the ReplicaSets can tell more than the times of writes
		status = pastDeadline(node{obj.Object})
	}
	if status.State != Failed || kindOf(obj).String() != "Deployment.apps" || timedOutOnTemplate(obj, replicaSets) {
		*d = doubt{}
		return status, nil
	}
	if d.until.IsZero() || d.generation != obj.GetGeneration() {
		*d = doubt{obj.GetGeneration(), time.Now().Add(progressDeadline(node{obj.Object}))}
	}
	left := time.Until(d.until)
	if left <= 0 {
		return status, nil
	}
	return perhapsMended, time.After(left)
}

// timedOutOnTemplate goes by the ReplicaSet that the condition's message names.
func timedOutOnTemplate(deployment *unstructured.Unstructured, replicaSets []*unstructured.Unstructured) bool {
	message := node{deployment.Object}.condition("Progressing").at("message").text()
	return slices.ContainsFunc(replicaSets, func(set *unstructured.Unstructured) bool {
		return strings.Contains(message, "ReplicaSet "+strconv.Quote(set.GetName())) && metav1.IsControlledBy(set, deployment) &&
			sameTemplate(set, deployment)
	})
}

func sameTemplate(a, b *unstructured.Unstructured) bool {
	return reflect.DeepEqual(template(a), template(b))
}

func template(workload *unstructured.Unstructured) map[string]any {
	fields, _, _ := unstructured.NestedMap(workload.Object, "spec", "template") // a copy
	unstructured.RemoveNestedField(fields, "metadata", "labels", appsv1.DefaultDeploymentUniqueLabelKey)
	return fields
}
