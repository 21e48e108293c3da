package setup

import (
	"fmt"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// ReadyPods are those that serve at the end of a trace.
func ReadyPods(t *trace.Trace) objects.List {
	return objects.AtEnd(t).Pods().Where(func(o *objects.Object) bool { return objects.IsServing(o.Pod()) && objects.IsReady(o.Pod()) })
}

// FewerPods is the evidence, if any, that a trace ends with fewer ready pods than each control.
func FewerPods(t *trace.Trace, controls []*trace.Trace) []check.Evidence {
	got, want := len(ReadyPods(t)), len(ReadyPods(controls[0]))
	for _, control := range controls {
		want = min(want, len(ReadyPods(control)))
	}
	if got >= want {
		return nil
	}
	evidence := []check.Evidence{{Ref: scenario.Ref{APIVersion: "v1", Kind: "Pod", Name: scenario.AnyEnding}, Want: fmt.Sprint(want, " ready"), Got: fmt.Sprint(got, " ready")}}
	for _, o := range objects.AtEnd(t).UnreadyPods() {
		evidence = append(evidence, check.Evidence{Ref: o.Ref, Path: "status.phase", Want: "Running", Got: string(o.Pod().Status.Phase)})
	}
	return evidence
}
