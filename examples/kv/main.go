// Command kv is an operator for a replicated store. It is the example for --pods live: its seatrial.yaml has an
// image, commands that write and read data, and an observer in the pods. With no --bug it is correct.
package main

import (
	"context"
	"net/http"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/examples/internal/operator"
	"github.com/seatrial/seatrial/kit/child"
)

const name = "kv-operator"

func main() {
	operator.Operator{
		Name:  name,
		API:   schema.GroupVersion{Group: "kv.example.org", Version: "v1"},
		Types: []runtime.Object{&KVStore{}, &KVStoreList{}},
		Setup: setup,
	}.Main()
}

func setup(ctx context.Context, mgr ctrl.Manager) error {
	syncer, err := child.New(ctx, mgr, child.Options{Name: name, Owner: &KVStore{}, Kinds: []client.Object{&corev1.ConfigMap{}, &corev1.Service{}, &appsv1.StatefulSet{}}})
	if err != nil {
		return err
	}
	sync := func(ctx context.Context, s *KVStore) (ctrl.Result, error) {
		changes, err := syncer.Sync(ctx, s, children(s)...)
		if err == nil && (*bug != joinsOnce || !isReady(s)) {
			err = join(ctx, mgr.GetAPIReader(), s)
		}
		if *bug == joinsOnce && isReady(s) {
			return ctrl.Result{}, err
		}
		result, err := operator.Report(ctx, syncer, s, &s.Status.Conditions, changes, err)
		if err == nil && !isReady(s) { // no event says that a new pod has begun to listen
			result.RequeueAfter = 300 * time.Millisecond
		}
		return result, err
	}
	return syncer.Watch(ctrl.NewControllerManagedBy(mgr).For(&KVStore{})).Complete(operator.Reconciler(mgr.GetClient(), sync))
}

func isReady(s *KVStore) bool {
	ready := meta.FindStatusCondition(s.Status.Conditions, "Ready")
	return ready != nil && ready.Status == "True" && ready.ObservedGeneration == s.Generation
}

// join tells each replica to become a member. One that does not answer is not ready, and so is asked again.
func join(ctx context.Context, reader client.Reader, s *KVStore) error {
	var pods corev1.PodList
	if err := reader.List(ctx, &pods, client.InNamespace(s.Namespace), client.MatchingLabels(selector(s))); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if pod.Status.PodIP == "" {
			continue
		}
		if response, err := (&http.Client{Timeout: time.Second}).Post("http://"+pod.Status.PodIP+":8080/join", "", nil); err == nil {
			_ = response.Body.Close()
		}
	}
	return nil
}
