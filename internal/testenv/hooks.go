package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	jobutil "k8s.io/kubernetes/pkg/controller/job/util"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// hookLimit is ample for a simulated Job.
const hookLimit = 10 * time.Second

// runHooks follows Helm's execHook: each hook is created in turn, and those that ask for it are deleted once all have run.
func (tc *testCluster) runHooks(ctx context.Context, hooks []protocol.Hook) error {
	var spent []scenario.Ref
	for _, hook := range hooks {
		object, err := decode(hook.Manifest)
		if err != nil {
			return err
		}
		if err := tc.runHook(ctx, object, hook.DeleteBefore); err != nil {
			return fmt.Errorf("the chart's hook %s: %w", refOf(object), err)
		}
		if hook.DeleteAfter {
			spent = append(spent, refOf(object))
		}
	}
	for _, ref := range slices.Backward(spent) {
		if err := tc.deleteHook(ctx, ref); err != nil {
			return fmt.Errorf("deleting the chart's hook %s: %w", ref, err)
		}
	}
	return nil
}

func (tc *testCluster) runHook(ctx context.Context, object *unstructured.Unstructured, deleteBefore bool) error {
	if _, err := tc.getInstalled(ctx, refOf(object)); err == nil {
		if !deleteBefore {
			return errors.New("it already exists, and Helm updates no hook; add before-hook-creation to its helm.sh/hook-delete-policy")
		}
		if err := tc.deleteHook(ctx, refOf(object)); err != nil {
			return err
		}
	} else if !isAbsent(err) {
		return err
	}
	if err := tc.installObject(ctx, object); err != nil {
		return err
	}
	// Helm waits for a Pod too, but a simulated one need never end.
	if object.GetAPIVersion() != "batch/v1" || object.GetKind() != "Job" {
		return nil
	}
	jobs := tc.client.BatchV1().Jobs(object.GetNamespace())
	err := eventually(ctx, hookLimit, func() error {
		job, err := jobs.Get(ctx, object.GetName(), metav1.GetOptions{})
		if isAbsent(err) || err == nil && jobutil.IsJobFinished(job) { // its TTL may have removed it
			return nil
		}
		return cmp.Or(err, errors.New("it has not finished"))
	})
	if err != nil { // no error, since it may lack only what an earlier hook's container would have made
		tc.note(fmt.Sprintf("The chart's hook %s did not finish, and the installation went on without it.", refOf(object)))
	}
	return ctx.Err()
}

func (tc *testCluster) deleteHook(ctx context.Context, ref scenario.Ref) error {
	if err := tc.uninstall(ctx, ref); err != nil {
		return err
	}
	return eventually(ctx, hookLimit, func() error {
		if _, err := tc.getInstalled(ctx, ref); !isAbsent(err) {
			return cmp.Or(err, errors.New("a finalizer keeps it"))
		}
		return nil
	})
}
