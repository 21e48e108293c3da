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

// A doubt holds back a Deployment's ProgressDeadlineExceeded, which outlives the
// template that it is about. If nothing moves it is never rewritten, so the doubt
// lasts for one more deadline at most.
type doubt struct {
	generation int64
	until      time.Time
}

// weigh returns the status to believe, and a channel that says when to ask again.
func (d *doubt) weigh(status Status, obj *unstructured.Unstructured, replicaSets []*unstructured.Unstructured) (Status, <-chan time.Time) {
	if status.State != Failed || kindOf(obj).String() != "Deployment.apps" || timedOutOnTemplate(obj, replicaSets) {
		*d = doubt{}
		return status, nil
	}
	if d.until.IsZero() || d.generation != obj.GetGeneration() {
		seconds := node{obj.Object}.at("spec", "progressDeadlineSeconds").numberOr(600)
		*d = doubt{obj.GetGeneration(), time.Now().Add(time.Duration(seconds) * time.Second)}
	}
	left := time.Until(d.until)
	if left <= 0 {
		return status, nil
	}
	return Status{State: Progressing, Reason: "it passed its progress deadline, perhaps on an earlier template"}, time.After(left)
}

// timedOutOnTemplate goes by the ReplicaSet that the condition's message names.
func timedOutOnTemplate(deployment *unstructured.Unstructured, replicaSets []*unstructured.Unstructured) bool {
	message := node{deployment.Object}.condition("Progressing").at("message").text()
	return slices.ContainsFunc(replicaSets, func(set *unstructured.Unstructured) bool {
		return strings.Contains(message, "ReplicaSet "+strconv.Quote(set.GetName())) && metav1.IsControlledBy(set, deployment) &&
			reflect.DeepEqual(template(set), template(deployment))
	})
}

func template(workload *unstructured.Unstructured) map[string]any {
	fields, _, _ := unstructured.NestedMap(workload.Object, "spec", "template") // a copy
	unstructured.RemoveNestedField(fields, "metadata", "labels", appsv1.DefaultDeploymentUniqueLabelKey)
	return fields
}
