// Package application runs the user's commands in live pods: those that write and read data, and observers.
package application

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/testenv/live"
	"github.com/seatrial/seatrial/internal/testenv/live/launcher"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/observed"
)

// commandLimit is how long a command may take.
const commandLimit = 10 * time.Second

// Containers are what [live.Runtime] is outside tests.
type Containers interface {
	Exec(ctx context.Context, pod *corev1.Pod, container string, args, env []string, streams launcher.Streams) (code int, _ error)
}

// An Application is that of one scenario.
type Application struct {
	protocol.Live
	containers Containers
	pods       func() []*corev1.Pod
	trackers   map[string]*observed.Tracker
	ledger     ledger
}

// New takes a function that lists the live pods.
func New(config protocol.Live, containers Containers, pods func() []*corev1.Pod) *Application {
	a := &Application{Live: config, containers: containers, pods: pods, trackers: map[string]*observed.Tracker{}}
	for _, o := range config.Observers {
		a.trackers[o.Name] = observed.Track(o.Name, nil)
	}
	return a
}

// readyPods are those that a Service would send a client to.
func (a *Application) readyPods(where protocol.InPods) []*corev1.Pod {
	return slices.DeleteFunc(a.pods(), func(pod *corev1.Pod) bool {
		return !objects.IsReady(*pod) || pod.DeletionTimestamp != nil || !where.Pods.Matches(pod.Labels)
	})
}

// An answer is how a command ended.
type answer struct {
	code           int
	output, errors string
}

// notRun is the code of a command that could not be started, or did not end.
const notRun = -1

var noAnswer = answer{code: notRun, errors: "no answer in " + commandLimit.String()}

func (a *Application) run(ctx context.Context, pod *corev1.Pod, where protocol.InPods, args, env []string) answer {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	var output, complaints live.Output
	container := cmp.Or(where.Container, pod.Annotations["kubectl.kubernetes.io/default-container"], pod.Spec.Containers[0].Name)
	code, err := a.containers.Exec(ctx, pod, container, args, env, launcher.Streams{Out: &output, Err: &complaints})
	if errors.Is(err, context.DeadlineExceeded) {
		return noAnswer
	} else if err != nil {
		return answer{code: notRun, errors: err.Error()}
	}
	return answer{code, output.String(), complaints.String()}
}

func (a answer) String() string {
	const longest = 300
	text := live.Shortened(strings.Join(strings.Fields(a.output+" "+a.errors), " "), longest)
	if a.code == notRun {
		return text
	}
	return fmt.Sprintf("exit status %d, and %q", a.code, text)
}
