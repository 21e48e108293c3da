package hazard

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/kit/internal/testcluster"
)

// A Rollout is an object as the API server had it at one moment, and whether it was
// rolled out then. None has failed.
type Rollout struct {
	Name   string
	Object *unstructured.Unstructured
	Stable bool
}

// Rollouts drives workloads through the cluster's real controllers. Where a row is
// about how a number is written, or about one that takes 2^31 edits, the generation
// is rewritten afterwards.
func Rollouts(t testing.TB) []Rollout {
	admin := testcluster.Client(t)
	x := (&Subject{admin: admin}).NewTrial(t)
	create := func(name string, patches ...string) object {
		labels := fmt.Sprintf("{metadata: {name: %[1]s}, spec: {selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}}}}", name)
		return x.createAs("test", x.Object(Deployment, append([]string{labels, "spec: {replicas: 2}"}, patches...)...))
	}
	patch := func(u object, text string) object {
		u = u.DeepCopy()
		x.must(admin.Patch(t.Context(), u, client.RawPatch(types.MergePatchType, toJSON(t, text))))
		return u
	}
	const newImage, badImage = `containers: [{name: web, image: "web:2"}]`, `containers: [{name: web, image: does-not-exist}]`

	agent := x.await(create("agent", "{kind: DaemonSet, spec: {replicas: null}}"), "numberAvailable", 3)
	set := create("set", "kind: ReplicaSet")
	for generation := 2; generation < 128; generation++ {
		patch(set, pod(fmt.Sprintf("terminationGracePeriodSeconds: %d", generation)))
	}
	x.await(set, "availableReplicas", 2)
	oldSet := patch(set, pod(newImage))
	set = x.await(set, "availableReplicas", 2)
	web := x.await(create("web"), "availableReplicas", 2)
	partitioned := x.await(create("partitioned", asStatefulSet, "spec: {updateStrategy: {rollingUpdate: {partition: 1}}}"), "availableReplicas", 2)
	manual := x.await(create("manual", asStatefulSet, "spec: {updateStrategy: {type: OnDelete}}"), "availableReplicas", 2)
	job := x.createAs("test", x.Object("{apiVersion: batch/v1, kind: Job, metadata: {name: job}}", pod("restartPolicy: Never, "+badImage)))
	balancer := x.createAs("test", x.Object(Service, "spec: {type: LoadBalancer}"))
	budget := func(name string) object {
		return x.createAs("test", x.Object("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: "+name+"}, spec: {minAvailable: 3, selector: {matchLabels: {app: "+name+"}}}}"))
	}
	create("few")
	create("unwell", pod(badImage))
	const slowToStop = "spec: {template: {spec: {terminationGracePeriodSeconds: 3600, containers: [{name: web, image: web, lifecycle: {preStop: {sleep: {seconds: 3600}}}}]}}}"
	slow := x.await(create("slow", slowToStop), "availableReplicas", 2)
	slow = x.await(x.await(patch(slow, pod(newImage)), "terminatingReplicas", 2), "availableReplicas", 2)
	widget := func(status string) object {
		return x.Object("{apiVersion: example.org/v1, kind: Widget, metadata: {name: w, generation: 2}, status: " + status + "}")
	}
	return []Rollout{
		{"A Deployment with every pod available", web, true},
		{"A Deployment of zero replicas", x.await(create("zero", "spec: {replicas: 0}"), "replicas", 0), true},
		{"A Deployment of zero replicas with no status yet", create("new", "spec: {replicas: 0}"), false},
		{"A Deployment whose new pod cannot start", x.await(patch(web, pod(badImage)), "replicas", 3), false},
		{"A Deployment whose old pods are still terminating", slow, false},
		{"A Deployment just mended after it passed its progress deadline", x.justMended(create("mended", "spec: {replicas: 1}")), false},
		{"A DaemonSet with every pod available", agent, true},
		{"A DaemonSet with the full counts of its old generation", patch(agent, pod(newImage)), false},
		{"A ReplicaSet at generation 128, observed", set, true},
		{"A ReplicaSet at generation 128, observed at 127", oldSet, false},
		{"Generations above 2^31, equal", withGenerations(set, int64(1<<31+1), int64(1<<31+1)), true},
		{"Generations 2^32 apart", withGenerations(set, int64(1<<32+1), int64(1)), false},
		{"Generations equal, as floats", withGenerations(set, 128.0, 128.0), true},
		{"Generations equal, one as a string", withGenerations(set, int64(128), strconv.Itoa(128)), true},
		{"A StatefulSet updated down to its partition", x.await(x.await(patch(partitioned, pod(newImage)), "updatedReplicas", 1), "availableReplicas", 2), true},
		{"An OnDelete StatefulSet whose pods are all old", x.await(patch(manual, pod(newImage)), "availableReplicas", 2), false},
		{"A Job that has started and not finished", x.await(job, "active", 1), false},
		{"A LoadBalancer Service with no address", balancer, false},
		{"A budget whose workload is scaled to 0", x.await(budget("zero"), "expectedPods", 0), true},
		{"A budget whose workload is healthy, and scaled below it", x.await(budget("few"), "currentHealthy", 2), true},
		{"A budget whose pods are not healthy", x.await(budget("unwell"), "expectedPods", 2), false},
		{"A ConfigMap", x.createAs("test", x.Object(configMap)), true},
		{"A custom resource that is Ready", widget(`{conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`), true},
		{"A custom resource whose Ready is of its old generation", widget(`{conditions: [{type: Ready, status: "True", observedGeneration: 1}]}`), false},
		{"A custom resource that says nothing", widget("{}"), false},
	}
}

// await returns the object once its generation is observed and a count is as given.
func (x *Trial) await(u object, field string, want int64) (live object) {
	testcluster.Eventually(x.t, func() error {
		live = x.Get(u)
		observed, _, _ := unstructured.NestedInt64(live.Object, "status", "observedGeneration")
		have, _, _ := unstructured.NestedInt64(live.Object, "status", field)
		if have != want || observed != live.GetGeneration() && u.GetKind() != "Job" {
			return fmt.Errorf("%s %s has the status %v, want %s %d", u.GetKind(), u.GetName(), live.Object["status"], field, want)
		}
		return nil
	})
	return live
}

// justMended lets a Deployment pass its progress deadline, rolls it back, and returns the
// first version in which its controller has seen that. With one replica the rollback raises
// no count, so the condition stays, unless the controller skips that version.
func (x *Trial) justMended(web object) (mended object) {
	exceeded := func(u object) bool {
		return strings.Contains(fmt.Sprint(u.Object["status"]), "ProgressDeadlineExceeded")
	}
	testcluster.Eventually(x.t, func() error {
		x.await(x.await(web, "replicas", 1), "availableReplicas", 1)
		x.editAs("test", web, "spec: {progressDeadlineSeconds: 1, template: {spec: {nodeSelector: {no-such: node}}}}")
		testcluster.Eventually(x.t, func() error {
			if mended = x.Get(web); !exceeded(mended) {
				return errors.New("the deadline has not passed")
			}
			return nil
		})
		failed := mended.GetGeneration()
		deployments := &unstructured.UnstructuredList{}
		deployments.SetGroupVersionKind(web.GroupVersionKind())
		versions, err := testcluster.Client(x.t).Watch(x.t.Context(), deployments, &client.ListOptions{
			Namespace: web.GetNamespace(), FieldSelector: fields.OneTermEqualSelector("metadata.name", web.GetName()),
			Raw: &metav1.ListOptions{ResourceVersion: mended.GetResourceVersion(), TimeoutSeconds: new(int64(60))},
		})
		x.must(err)
		defer versions.Stop()
		x.editAs("test", web, "spec: {progressDeadlineSeconds: 600, template: {spec: {nodeSelector: null}}}")
		for version := range versions.ResultChan() {
			u, ok := version.Object.(object)
			if !ok {
				break
			}
			if observed, _, _ := unstructured.NestedInt64(u.Object, "status", "observedGeneration"); observed > failed {
				if mended = u; exceeded(u) {
					return nil
				}
				break
			}
		}
		return errors.New("no version of the mended Deployment has the old condition")
	})
	return mended
}

func withGenerations(u object, generation, observed any) object {
	u = u.DeepCopy()
	u.Object["metadata"].(map[string]any)["generation"] = generation
	u.Object["status"].(map[string]any)["observedGeneration"] = observed
	return u
}
