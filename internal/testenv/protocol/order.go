package protocol

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/scenario"
)

// An Order is a worker's task: run one scenario, and return its trace.
type Order struct {
	// Serial numbers the tasks of a run, from 1.
	Serial   int
	Scenario scenario.Scenario
	Pace     Pace
	// Urgent is set if it follows up a case that looks wrong, and so goes before the screening of others.
	Urgent bool
	// Resource is the one under test, which triggers are aimed at.
	Resource scenario.Ref
	// Canary is a step that any working operator reacts to. It tells an idle operator from a hung one.
	Canary *scenario.Step
	// Granted are the permissions that the operator gets beyond its role. See [trace.Request.Permission].
	Granted []string
	// Tasks are the bare pods whose containers end, by their [BarePod] names. Any other runs on as a server.
	Tasks []string
	// Secrets are the values to mask in the log of a cluster that is kept.
	Secrets []string
}

// BarePod reports whether a pod may be either a task or a server: it does not always restart, and no Job owns it.
// Its name is that of its containers, which is the same for every pod of its sort.
func BarePod(pod *corev1.Pod) (name string, isBare bool) {
	if owner := metav1.GetControllerOfNoCopy(pod); pod.Spec.RestartPolicy == corev1.RestartPolicyAlways || owner != nil && owner.Kind == "Job" {
		return "", false
	}
	var names []string
	for _, c := range pod.Spec.Containers {
		names = append(names, c.Name)
	}
	return strings.Join(names, " "), true
}

// UntilTimeout is how long a step waits for the writes in [scenario.Step.Until].
const UntilTimeout = time.Minute

// Pace says when a step has settled.
type Pace struct {
	// Quiet is how long everything must be idle. Time in which a process waits for a core does not count.
	Quiet time.Duration
	// Trigger is the cheapest way known to make this operator reconcile.
	Trigger scenario.Trigger
	// Triggers is how many triggered reconciles in a row must change nothing before a step ends.
	Triggers int
	// Children is how many objects the operator creates for the sample. A first step
	// that settles with fewer waits for the rest, until it has been idle for Patience.
	Children int
	Patience time.Duration
	// FastForward creates pods already running and PVCs already bound, unless the scenario has a hold or a fault.
	// Live pods are only probed and restarted sooner.
	FastForward bool
	// NewProcess restarts the operator before the scenario, so that it has no state in
	// memory. Each Reconcile step then repeats its trigger until nothing changes.
	NewProcess bool
	// Reports are those of the sample's status once its application is up. A step with live pods waits for them,
	// and for its pods, until it has been idle for Patience. NeverDone is set if that status says that more is to come.
	Reports   []string
	NeverDone bool
}
