package testenv

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/apis/core"
	conversions "k8s.io/kubernetes/pkg/apis/core/v1"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/intercept"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/testenv/scheduler"
)

// shortcutsFor returns those that a task allows.
func (tc *testCluster) shortcutsFor(task protocol.Order) intercept.Shortcuts {
	if !task.Pace.FastForward || task.Scenario.IsLive() || slices.ContainsFunc(task.Scenario, func(s scenario.Step) bool { return s.Hold.What != "" || s.Fault != nil }) {
		return intercept.Shortcuts{}
	}
	// An operator may look up who else has written to its child.
	hasOtherWriters := slices.ContainsFunc(task.Scenario, func(s scenario.Step) bool { return s.Verb == scenario.Tamper || s.Verb == scenario.Upgrade })
	return intercept.Shortcuts{FastForward: tc.fastForward, NoManagedFields: !hasOtherWriters && !tc.interceptor.OperatorApplies()}
}

// fastForwardInstallation spares the scheduler its start, and each CRD three updates. Claims outlive each scenario, and so need real volumes.
func (c *cluster) fastForwardInstallation(ctx context.Context, object runtime.Object) {
	switch object := object.(type) {
	case *core.Pod:
		c.fastForward(ctx, object)
	case *apiextensions.CustomResourceDefinition:
		if !c.reserveNames(object) {
			return
		}
		object.Status.AcceptedNames = object.Spec.Names
		object.Status.Conditions = []apiextensions.CustomResourceDefinitionCondition{
			{Type: apiextensions.NamesAccepted, Reason: "NoConflicts", Message: "no conflicts found"},
			{Type: apiextensions.Established, Reason: "InitialNamesAccepted", Message: "the initial names have been accepted"},
		}
		for i := range object.Status.Conditions {
			condition := &object.Status.Conditions[i]
			condition.Status, condition.LastTransitionTime = apiextensions.ConditionTrue, metav1.NewTime(time.Now().Add(-time.Hour))
		}
	}
}

// reserveNames fails if another CRD of the group has one of them, which is for the naming controller to settle.
func (c *cluster) reserveNames(crd *apiextensions.CustomResourceDefinition) bool {
	names := crd.Spec.Names
	return !slices.ContainsFunc(append([]string{names.Plural, names.Singular, names.Kind, names.ListKind}, names.ShortNames...), func(name string) bool {
		holder, _ := c.crdNames.LoadOrStore(name+"."+crd.Spec.Group, crd.Name)
		return holder != crd.Name
	})
}

// fastForward makes a claim that is about to be stored bound, and a pod scheduled and running, where nothing else could come of them.
func (c *cluster) fastForward(ctx context.Context, object runtime.Object) {
	switch internal := object.(type) {
	case *core.PersistentVolumeClaim:
		c.provisioner.FastForward(internal)
	case *core.Pod:
		var pod corev1.Pod
		if internal.Spec.NodeName != "" || conversions.Convert_core_Pod_To_v1_Pod(internal, &pod, nil) != nil {
			return
		}
		claims, complete := c.kubelet.Claims(ctx, &pod)
		node := scheduler.Shortcut(&pod, c.cachedNodes())
		if node == nil || !complete || slices.ContainsFunc(claims, func(claim *corev1.PersistentVolumeClaim) bool { return !c.provisioner.IsFastForwarded(claim) }) {
			c.provisioner.Expect(&pod)
			return
		}
		if c.kubelet.FastForward(ctx, &pod, node); conversions.Convert_v1_PodStatus_To_core_PodStatus(&pod.Status, &internal.Status, nil) == nil {
			internal.Spec.NodeName = node.Name
		}
	}
}
