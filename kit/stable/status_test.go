package stable_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/kit/child"
	"github.com/seatrial/seatrial/kit/internal/hazard"
	"github.com/seatrial/seatrial/kit/internal/testcluster"
	"github.com/seatrial/seatrial/kit/stable"
)

// bases has one stable object of each kind, which the cases then spoil.
var bases = map[string]string{
	"Deployment":  "apiVersion: apps/v1, spec: {replicas: 2}, status: {observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2}",
	"ReplicaSet":  "apiVersion: apps/v1, spec: {replicas: 2}, status: {observedGeneration: 2, replicas: 2, availableReplicas: 2}",
	"StatefulSet": "apiVersion: apps/v1, spec: {replicas: 3}, status: {observedGeneration: 2, replicas: 3, updatedReplicas: 3, readyReplicas: 3}",
	"DaemonSet": `apiVersion: apps/v1, status: {observedGeneration: 2, desiredNumberScheduled: 3, currentNumberScheduled: 3,
  updatedNumberScheduled: 3, numberAvailable: 3}`,
	"Job":                            `apiVersion: batch/v1, status: {succeeded: 1, conditions: [{type: Complete, status: "True"}]}`,
	"CronJob":                        "apiVersion: batch/v1",
	"Pod":                            `apiVersion: v1, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`,
	"Service":                        "apiVersion: v1",
	"ConfigMap":                      "apiVersion: v1",
	"Ingress":                        "apiVersion: networking.k8s.io/v1, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}",
	"PersistentVolumeClaim":          "apiVersion: v1, spec: {resources: {requests: {storage: 1Ki}}}, status: {phase: Bound, capacity: {storage: 1024}}",
	"PodDisruptionBudget":            "apiVersion: policy/v1, status: {observedGeneration: 2, currentHealthy: 3, desiredHealthy: 2}",
	"CustomResourceDefinition":       `apiVersion: apiextensions.k8s.io/v1, status: {conditions: [{type: Established, status: "True"}]}`,
	"PersistentVolume":               "apiVersion: v1",
	"CSIDriver":                      "apiVersion: storage.k8s.io/v1",
	"VolumeAttributesClass":          "apiVersion: storage.k8s.io/v1",
	"FlowSchema":                     "apiVersion: flowcontrol.apiserver.k8s.io/v1",
	"PriorityLevelConfiguration":     "apiVersion: flowcontrol.apiserver.k8s.io/v1",
	"ControllerRevision":             "apiVersion: apps/v1",
	"MutatingAdmissionPolicy":        "apiVersion: admissionregistration.k8s.io/v1",
	"MutatingAdmissionPolicyBinding": "apiVersion: admissionregistration.k8s.io/v1",
	"Widget":                         `apiVersion: example.org/v1, status: {conditions: [{type: Ready, status: "True"}]}`,
}

func object(t *testing.T, kind string, patches ...string) *unstructured.Unstructured {
	return hazard.Parse(t, "{kind: "+kind+", metadata: {name: x, generation: 2}, "+bases[kind]+"}", patches...)
}

func conditions(list string) string { return "status: {conditions: [" + list + "]}" }

func TestOf(t *testing.T) {
	const onDelete = "spec: {updateStrategy: {type: OnDelete}}"
	const canary = "spec: {updateStrategy: {rollingUpdate: {partition: 2}}}"
	for kind := range bases {
		if got := stable.Of(object(t, kind)); got.State != stable.Stable {
			t.Errorf("%s is %s", kind, got)
		}
	}
	for _, c := range []struct{ kind, patch, want string }{
		{"Deployment", "status: null", "progressing: its controller has not seen it yet"},
		{"Deployment", "metadata: {generation: null}", "unknown: generation and observedGeneration are not both whole numbers"},
		{"Deployment", "status: {updatedReplicas: 1}", "progressing: pods updated (have 1, want 2)"},
		{"Deployment", "status: {replicas: 3}", "progressing: pods, old and new (have 3, want 2)"},
		{"Deployment", "status: {availableReplicas: null}", "progressing: pods available (have 0, want 2)"},
		{"Deployment", "status: {terminatingReplicas: 1}", "progressing: pods terminating (have 1, want 0)"},
		{"Deployment", "status: {terminatingReplicas: 1, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}", "progressing: pods terminating (have 1, want 0)"},
		{"ReplicaSet", "status: {terminatingReplicas: 1}", "progressing: pods terminating (have 1, want 0)"},
		{"Deployment", "spec: {replicas: null}", "progressing: pods updated (have 2, want 1)"},
		{"Deployment", "spec: {paused: true}", "stable: pods available (have 2, want 2)"},
		{"Deployment", "{spec: {paused: true}, status: {updatedReplicas: 0}}", "paused: pods updated (have 0, want 2)"},
		{"Deployment", "status: {replicas: 3, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}", "failed: ProgressDeadlineExceeded"},
		{"Deployment", "status: {observedGeneration: 1, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}", "progressing: generation observed (have 1, want 2)"},
		{"Deployment", `metadata: {deletionTimestamp: "2020-01-01T00:00:00Z"}`, "progressing: it is being deleted"},
		{"Deployment", "{apiVersion: example.org/v1, status: {observedGeneration: null}}", "unknown: its kind has no rule, and it has no Ready or Available condition"},
		{"ReplicaSet", "{spec: {replicas: 0}, status: {replicas: 0, availableReplicas: null}}", "stable: pods available"},
		{"ReplicaSet", `status: {replicas: 1, conditions: [{type: ReplicaFailure, status: "True", message: quota}]}`, "progressing: quota; pods (have 1, want 2)"},
		{"StatefulSet", "status: {updatedReplicas: 2}", "progressing: pods updated (have 2, want 3)"},
		{"StatefulSet", "status: {replicas: 4}", "progressing: pods (have 4, want 3)"},
		{"StatefulSet", "spec: {minReadySeconds: 5}", "progressing: pods available (have 0, want 3)"},
		{"StatefulSet", "{spec: {updateStrategy: {rollingUpdate: {partition: 1}}}, status: {updatedReplicas: 1}}", "progressing: pods updated (have 1, want 2)"},
		{"StatefulSet", "{spec: {updateStrategy: {rollingUpdate: {partition: 9}}}, status: {updatedReplicas: 0}}", "stable: pods ready (have 3, want 3)"},
		{"StatefulSet", "{" + onDelete + ", status: {updatedReplicas: 1}}", "paused: the strategy is OnDelete; pods updated (have 1, want 3)"},
		{"StatefulSet", "{" + onDelete + ", status: {updatedReplicas: 1, readyReplicas: 2}}", "progressing: pods ready (have 2, want 3)"},
		{"StatefulSet", "{" + canary + ", status: {updatedReplicas: 1, currentRevision: v1, updateRevision: v2}}", "stable: pods ready (have 3, want 3)"},
		{"StatefulSet", "{" + canary + ", status: {updatedReplicas: 2, currentRevision: v1, updateRevision: v1}}", "progressing: pods updated (have 2, want 3)"},
		{"StatefulSet", "{" + canary + ", status: {currentRevision: v1, updateRevision: v1}}", "stable: pods ready (have 3, want 3)"},
		{"DaemonSet", "status: {observedGeneration: 1}", "progressing: generation observed (have 1, want 2)"},
		{"DaemonSet", "status: {numberAvailable: 2}", "progressing: pods available (have 2, want 3)"},
		{"DaemonSet", "{" + onDelete + ", status: {updatedNumberScheduled: 0}}", "paused: the strategy is OnDelete; pods updated (have 0, want 3)"},
		{"Job", "status: null", "progressing: pods succeeded (have 0, want 1)"},
		{"Job", "{spec: {suspend: true}, status: null}", "paused: pods succeeded (have 0, want 1)"},
		{"Job", conditions(`{type: Failed, status: "True", reason: BackoffLimitExceeded}`), "failed: BackoffLimitExceeded"},
		{"CronJob", "spec: {suspend: true}", "paused: it is suspended"},
		{"Pod", "status: {observedGeneration: 1}", "progressing: generation observed (have 1, want 2)"},
		{"Pod", "status: {phase: Failed, reason: Evicted}", "failed: Evicted"},
		{"Pod", "status: {phase: Succeeded, conditions: null}", "stable: it has succeeded"},
		{"Pod", "status: {containerStatuses: [{name: c, image: i, state: {waiting: {reason: CrashLoopBackOff}}}]}", "failed: container c (i): CrashLoopBackOff"},
		{"Pod", conditions(`{type: PodScheduled, status: "False", reason: Unschedulable}`), "progressing: Unschedulable"},
		{"Service", "spec: {type: LoadBalancer}", "progressing: it has no address yet"},
		{"Ingress", "status: null", "progressing: it has no address yet"},
		{"PersistentVolume", "status: {phase: Failed, message: no recycler}", "failed: no recycler"},
		{"PersistentVolumeClaim", "status: {phase: Pending}", "progressing: it is not bound"},
		{"PersistentVolumeClaim", "status: {phase: Lost}", "failed: its volume is lost"},
		{"PersistentVolumeClaim", "spec: {resources: {requests: {storage: 2Ki}}}", "progressing: bytes of storage (have 1024, want 2048)"},
		{"PodDisruptionBudget", "status: {currentHealthy: 1}", "progressing: pods healthy (have 1, want 2)"},
		{"PodDisruptionBudget", "status: {currentHealthy: 0, expectedPods: 0}", "stable: pods healthy"},
		{"PodDisruptionBudget", "status: {currentHealthy: 0, expectedPods: 1}", "progressing: pods healthy (have 0, want 2)"},
		{"CustomResourceDefinition", "status: null", "progressing: it is not established"},
		{"CustomResourceDefinition", conditions(`{type: NamesAccepted, status: "False", reason: KindConflict}`), "failed: KindConflict"},
		{"Widget", "status: {observedGeneration: 1}", "progressing: generation observed (have 1, want 2)"},
		{"Widget", conditions(`{type: Available, status: "True"}`), "stable: Available is True"},
		{"Widget", conditions(`{type: Ready, status: "False"}`), "progressing: Ready is False"},
		{"Widget", conditions(`{type: Ready, status: Unknown}`), "unknown: Ready is Unknown"},
		{"Widget", conditions(`{type: Ready, status: "False", reason: Refused, message: never}`), "failed: Refused: never"},
		{"Widget", conditions(`{type: Ready, status: "True"}, {type: Reconciling, status: "True"}`), "progressing: it is reconciling"},
		{"Widget", conditions(`{type: Stalled, status: "True"}`), "failed: it is stalled"},
	} {
		if got := stable.Of(object(t, c.kind, c.patch)).String(); got != c.want {
			t.Errorf("%s with %s\n got %s\nwant %s", c.kind, c.patch, got, c.want)
		}
	}
}

func TestDeadlineIsDoubtedAfterAnEdit(t *testing.T) {
	ago := func(minutes time.Duration) string { return time.Now().Add(-minutes * time.Minute).Format(time.RFC3339) }
	for name, c := range map[string]struct {
		field, written string
		want           stable.State
	}{
		"the template, before":              {"template", ago(70), stable.Failed},
		"the template, since":               {"template", ago(1), stable.Progressing},
		"the template, over a deadline ago": {"template", ago(30), stable.Failed},
		"an autoscaler, since":              {"replicas", ago(1), stable.Failed},
	} {
		web := object(t, "Deployment",
			fmt.Sprintf(`status: {replicas: 3, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded, lastUpdateTime: %q}]}`, ago(60)),
			fmt.Sprintf(`metadata: {managedFields: [{time: %q, fieldsV1: {"f:spec": {"f:%s": {}}}}]}`, c.written, c.field))
		if got := stable.Of(web); got.State != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestTypedObjectsNeedNoKind(t *testing.T) {
	for want, obj := range map[string]runtime.Object{
		"stable: it exists": &corev1.Secret{},
		"progressing: its controller has not seen it yet": &appsv1.DaemonSet{},
		"progressing: it is not established":              &apiextensionsv1.CustomResourceDefinition{},
		"unknown: there is no object":                     (*appsv1.Deployment)(nil),
	} {
		if got := stable.Of(obj).String(); got != want {
			t.Errorf("%T is %s, want %s", obj, got, want)
		}
	}
}

func TestGenerationsCompareByValue(t *testing.T) {
	forms := func(n int64) []any {
		return []any{n, int(n), uint64(n), float64(n), fmt.Sprint(n), json.Number(fmt.Sprint(n))}
	}
	for _, n := range []int64{2, 127, 128, 1 << 31, 1<<32 + 1} {
		for _, generation := range forms(n) {
			for i, observed := range append(forms(n), forms(n-1)...) {
				u := object(t, "ReplicaSet")
				u.Object["metadata"].(map[string]any)["generation"] = generation
				u.Object["status"].(map[string]any)["observedGeneration"] = observed
				if got := stable.Of(u); (got.State == stable.Stable) != (i < len(forms(n))) {
					t.Errorf("generation %#v, observed %#v: %s", generation, observed, got)
				}
			}
		}
	}
}

// Random objects would never reach a rule, so this spoils real ones in random places.
func TestOfNeverPanics(t *testing.T) {
	testcluster.Seed(t, 3000)
	junk := rapid.OneOf(
		rapid.SampledFrom([]any{nil, true, "", "True", "OnDelete", "1e999", math.NaN(), math.Inf(-1), int64(math.MinInt64), uint64(math.MaxUint64),
			[]any{}, []any{nil, 1, []any{}}, []string{"a"}, map[string]any{}, map[string]any(nil), map[int]int{}, struct{}{}}),
		rapid.Int64().AsAny(), rapid.Float64().AsAny(), rapid.String().AsAny(),
	)
	extra := `{spec: {paused: false, suspend: false, type: x, minReadySeconds: 0, completions: 1, updateStrategy: {type: x, rollingUpdate: {partition: 0}}},
  status: {containerStatuses: [{name: c, state: {waiting: {reason: x}}}]}}`
	kinds, objects := slices.Sorted(maps.Keys(bases)), map[string]*unstructured.Unstructured{}
	for _, kind := range kinds {
		objects[kind] = object(t, kind, extra)
	}
	rapid.Check(t, func(t *rapid.T) {
		var spoil func(v any) any
		spoil = func(v any) any {
			if rapid.IntRange(0, 11).Draw(t, "spoil") == 5 {
				return junk.Draw(t, "junk")
			}
			if fields, ok := v.(map[string]any); ok {
				for _, name := range slices.Sorted(maps.Keys(fields)) {
					fields[name] = spoil(fields[name])
				}
			}
			items, _ := v.([]any)
			for i := range items {
				items[i] = spoil(items[i])
			}
			return v
		}
		content, _ := spoil(objects[rapid.SampledFrom(kinds).Draw(t, "kind")].DeepCopy().Object).(map[string]any)
		if got := stable.Of(&unstructured.Unstructured{Object: content}); got.State == "" || got.Reason == "" {
			t.Fatalf("%v is %#v", content, got)
		}
	})
}

func TestReady(t *testing.T) {
	change := func(kind string, patches ...string) child.Change {
		return child.Change{Action: child.Updated, Kind: kind, Key: client.ObjectKey{Name: "x"}, Object: object(t, kind, patches...)}
	}
	mute, old := change("Widget", "status: null"), change("DaemonSet", "metadata: {generation: 3}")
	for _, c := range []struct {
		changes child.Changes
		err     error
		want    string
	}{
		{child.Changes{change("Deployment"), {Action: child.Deleted}, {Action: child.Kept}}, nil, "True Stable every child is stable"},
		{child.Changes{mute, old, change("Service")}, nil, "False Progressing DaemonSet x is progressing: generation observed (have 2, want 3)"},
		{child.Changes{old, change("Pod", "status: {phase: Failed}")}, nil, "False Failed Pod x is failed"},
		{child.Changes{mute}, nil, "Unknown Unknown Widget x is unknown"},
		{child.Changes{{Action: child.Waiting}}, nil, "False Progressing"},
		{nil, errors.New(strings.Repeat("é", 40000)), "False SyncError é"},
		{nil, reconcile.TerminalError(errors.New("no")), "False Refused"},
		{nil, &child.NotOwnedError{Kind: "Service"}, "False Refused"},
	} {
		ready := stable.Ready(&metav1.ObjectMeta{Generation: 7}, c.changes, c.err)
		got := fmt.Sprint(ready.Status, " ", ready.Reason, " ", ready.Message)
		if !strings.HasPrefix(got, c.want) || ready.ObservedGeneration != 7 || len(ready.Message) > 32768 {
			t.Errorf("got %.200s at generation %d, want %s", got, ready.ObservedGeneration, c.want)
		}
	}
}
