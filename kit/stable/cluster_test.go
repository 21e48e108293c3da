package stable_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/kit/internal/hazard"
	"github.com/seatrial/seatrial/kit/internal/testcluster"
	"github.com/seatrial/seatrial/kit/stable"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

func TestHazards(t *testing.T) {
	for _, row := range hazard.Rollouts(t) {
		if got := stable.Of(row.Object); (got.State == stable.Stable) != row.Stable || got.State == stable.Failed {
			t.Errorf("%s is %s", row.Name, got)
		}
	}
}

func apply(t *testing.T, c client.Client, namespace string, patches ...string) *unstructured.Unstructured {
	u := hazard.Parse(t, hazard.Deployment, append([]string{"spec: {replicas: 2}"}, patches...)...)
	u.SetNamespace(namespace)
	testcluster.Must(t, c.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(u), client.FieldOwner("test")))
	return u
}

func patience(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func TestWaitBlamesOnlyTheNewestPods(t *testing.T) {
	c := testcluster.Client(t)
	for _, kind := range []string{"kind: Deployment", "{kind: DaemonSet, spec: {replicas: null}}", "{kind: StatefulSet, spec: {podManagementPolicy: Parallel}}"} {
		namespace := testcluster.Namespace(t, c)
		for _, step := range []struct{ image, want string }{
			{"web:1", "stable"}, {"does-not-exist", "(does-not-exist): ImagePullBackOff"}, {"web:1", "stable"},
			{"does-not-exist:2", "(does-not-exist:2): ImagePullBackOff"}, {"web:2", "stable"},
		} {
			u := apply(t, c, namespace, kind, `spec: {template: {spec: {containers: [{name: web, image: "`+step.image+`"}]}}}`)
			var last stable.Status
			got, err := stable.Wait(patience(t), c, u, func(s stable.Status) { last = s })
			if err != nil || got != last || !strings.Contains(got.String(), step.want) {
				t.Fatalf("%s with %s is %s (last told %s), error %v; want %s", kind, step.image, got, last, err, step.want)
			}
		}
	}
}

func TestWaitEndsWithAnError(t *testing.T) {
	c := testcluster.Client(t)
	stuck := apply(t, c, testcluster.Namespace(t, c), "spec: {template: {spec: {nodeSelector: {no-such: node}}}}")

	ctx, cancel := context.WithCancel(patience(t))
	got, err := stable.Wait(ctx, c, stuck, func(stable.Status) { cancel() })
	if got.State != stable.Progressing || !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %s, %v", got, err)
	}
	_, err = stable.Wait(patience(t), c, stuck, func(stable.Status) { testcluster.Must(t, client.IgnoreNotFound(c.Delete(t.Context(), stuck))) })
	if !apierrors.IsNotFound(err) {
		t.Errorf("when deleted: %v", err)
	}
}

// The test writes the condition, and the controller keeps it while nothing moves.
func TestWaitDoubtsAnOldDeadline(t *testing.T) {
	c := testcluster.Client(t)
	namespace := testcluster.Namespace(t, c)
	const stuck = "spec: {template: {spec: {nodeSelector: {no-such: node}}}}"
	web := &appsv1.Deployment{}
	settle := func(u client.Object, pods int32) {
		testcluster.Eventually(t, func() error {
			err := c.Get(t.Context(), client.ObjectKeyFromObject(u), web)
			if s := web.Status; err == nil && (s.ObservedGeneration != web.Generation || s.Replicas != pods || s.AvailableReplicas != 2) {
				err = fmt.Errorf("the status is %v", s)
			}
			return err
		})
	}
	settle(apply(t, c, namespace), 2)
	settle(apply(t, c, namespace, stuck), 3)
	var sets appsv1.ReplicaSetList
	testcluster.Must(t, c.List(t.Context(), &sets, client.InNamespace(namespace)))
	names := map[string]string{}
	for _, set := range sets.Items {
		names[set.Annotations["deployment.kubernetes.io/revision"]] = set.Name
	}
	for _, step := range []struct {
		revision, deadline string
		timeout            time.Duration
		want               stable.State
	}{
		{"2", "600", time.Minute, stable.Failed},
		{"1", "600", time.Second, stable.Progressing},
		{"1", "1", time.Minute, stable.Failed},
	} {
		patch := `{"status": {"conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded",
  "message": "ReplicaSet \"` + names[step.revision] + `\" has timed out progressing."}]}}`
		testcluster.Must(t, c.Status().Patch(t.Context(), web, client.RawPatch(types.StrategicMergePatchType, []byte(patch))))
		settle(apply(t, c, namespace, stuck, "spec: {progressDeadlineSeconds: "+step.deadline+"}"), 3)
		ctx, cancel := context.WithTimeout(t.Context(), step.timeout)
		got, err := stable.Wait(ctx, c, web, nil)
		cancel()
		if got.State != step.want {
			t.Errorf("%v: Wait gives %s, %v", step, got, err)
		}
	}
}
