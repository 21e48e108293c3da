package setup

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/status"
)

// Down says how a live application is not up at the end of a trace: a pod is not ready, or the status lacks what the sample's has.
func Down(env check.Env, t *trace.Trace) (evidence []check.Evidence) {
	for _, pod := range objects.AtEnd(t).DownPods() {
		evidence = append(evidence, check.Evidence{Ref: pod.Ref, Path: "status", Want: "ready", Got: objects.WhyDown(pod.Pod())})
	}
	for _, report := range status.Lacking(t.Stored(env.Ref), status.Reports(env.Baseline.Stored(env.Ref))) {
		path, value, _ := strings.Cut(report, ": ")
		evidence = append(evidence, check.Evidence{Ref: env.Ref, Path: path, Want: value, Got: "(not that)"})
	}
	return evidence
}

// IsUp reports whether a trace is usable, and nothing is [Down] at its end.
func IsUp(env check.Env, t *trace.Trace) bool { return check.IsUsable(t) && len(Down(env, t)) == 0 }

// NotUpAtFirst is the verdict on a case whose application did not come up before anything was done to it.
func NotUpAtFirst() check.Verdict {
	return check.CannotTell("the application did not come up when it was created")
}

// HasClaims reports whether a pod mounts a PVC at the end of a trace.
func HasClaims(t *trace.Trace) bool { return len(objects.AtEnd(t).MountedClaims()) > 0 }

// WithClaims is what a case of [LiveDisruptions] is about if its pods have PVCs.
const WithClaims = "with claims"

// LiveDisruptions are the cases that take live pods away. If the sample's pods keep nothing, some are also run on a resource whose pods do.
func LiveDisruptions(env, simulated check.Env) (cases []check.Case) {
	add := func(resource field.Object, about string, all ...scenario.Disruption) {
		for _, what := range all {
			cases = append(cases, check.Case{Aspect: check.Aspect(what), About: about, Steps: scenario.Create(resource).Then(scenario.Step{Verb: scenario.Disrupt, Disruption: what})})
		}
	}
	all := []scenario.Disruption{scenario.DeleteAll, scenario.DeleteHalf, scenario.Evict, scenario.Crash, scenario.NewAddress}
	if len(objects.AtEnd(env.Baseline).Pods()) < 3 { // half of them is one
		all = slices.Delete(all, 1, 2)
	}
	if HasClaims(env.Baseline) {
		add(env.Sample, WithClaims, all...)
		return cases
	}
	add(env.Sample, "", all...)
	if resource := withClaims(simulated); resource != nil {
		add(resource, WithClaims, scenario.DeleteAll, scenario.Evict)
	}
	return cases
}

// withClaims looks at the first edit of each of the author's fields for one that gives the pods a claim.
func withClaims(simulated check.Env) field.Object {
	var creates []scenario.Scenario
	tried := sets.New[string]()
	for _, edit := range simulated.KnownEdits() {
		if !edit.Reference && !tried.Has(edit.Root) {
			tried.Insert(edit.Root)
			creates = append(creates, scenario.Create(edit.After))
		}
	}
	for i, t := range simulated.Survey(creates...) {
		if all := objects.AtEnd(t); simulated.CarriedOut(t) && HasClaims(t) && len(all.UnreadyPods()) == 0 && all.Images().Equal(objects.AtEnd(simulated.Baseline).Images()) {
			return creates[i].LastResource()
		}
	}
	return nil
}

// Story begins a sentence about what follows a disruption.
func Story(what scenario.Disruption) string {
	return map[scenario.Disruption]string{
		scenario.Evict:      "After a pod is evicted",
		scenario.Crash:      "After a pod's containers have crashed",
		scenario.Fail:       "After the kubelet has ended a pod, which stays as Failed",
		scenario.NewAddress: "After a pod has come back with a new address",
		scenario.DeleteAll:  "After all pods have gone at once",
		scenario.DeleteHalf: "After every other pod has gone at once",
		scenario.Drain:      "After a node is drained",
	}[what]
}

var dnsLabel = regexp.MustCompile(`[a-z0-9-]+`)

// WithoutFailover leaves out what says which pod has which part: the metadata of pods, and any value with a pod's name.
// A list that has more pods on one side than on the other is about members, and stays.
func WithoutFailover(env check.Env, differences []compare.Difference, t, control *trace.Trace) []compare.Difference {
	// A pod that is named like the resource cannot be told from it.
	pods := slices.Concat(objects.AtEnd(t).Pods(), objects.AtEnd(control).Pods()).Where(func(o *objects.Object) bool { return o.Ref.Name != env.Ref.Name })
	names := sets.New[string]()
	for _, pod := range pods {
		names.Insert(pod.Ref.Name)
	}
	podsIn := func(value any) int {
		return names.Intersection(sets.New(dnsLabel.FindAllString(fmt.Sprint(value), -1)...)).Len()
	}
	return slices.DeleteFunc(differences, func(d compare.Difference) bool {
		want, got := podsIn(d.Want), podsIn(d.Got)
		namesPart := podsIn(d.Path)+want+got > 0 && (want == got || min(want, got) == 0)
		return d.Path != "" && (namesPart || d.Ref.Kind == "Pod" && strings.HasPrefix(d.Area, "metadata"))
	})
}
