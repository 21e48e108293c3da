package runner

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/rule"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/status"
)

// A subject is a sample, with the paces at which its cases run.
type subject struct {
	check.Subject
	// Of two twins, each has the other: see live.go.
	live, simulated       *subject
	sample                project.Sample
	planOptions           plan.Options
	prerequisites         prerequisites
	screening, confirming protocol.Pace
	calibrated            bool
	// canary is nil if the operator changes nothing even for the sample.
	canary *scenario.Step
	// dials are where the operator looks for the sample's application.
	dials []string
	// unfinished is set if the sample's status never says that it is done, or the operator keeps logging failure for it.
	unfinished bool
	failure    string
	// waitsInVain is known once waitingTried is done.
	waitingTried sync.Once
	waitsInVain  bool
	barePods     samplePods
	// variants are known once the search has ended, and starts has a [start] for each resource that a case goes on from.
	variants []plan.Variant
	starts   sync.Map
	// switches is known once switchesListed is done.
	switchesListed sync.Once
	switches       sets.Set[digest]
	// secretValues are those of the sample that are known to be secret once it has been created.
	secretValues []string
	// identified has each [check.Case] that was given an id, by the id that it has with its secrets.
	identified sync.Map
	// liveIDs is [recording.Sample.CaseIDs], if the subject is from a recording.
	liveIDs map[finding.CaseID]finding.CaseID
	// moreNoise is Noise after a few more creates, which are made once something looks wrong.
	moreNoise func() compare.Noise
	// reviewed are the scenarios, and the beginnings of scenarios, that the reviews have had a whole trace of.
	reviewed []finding.CaseID
}

func newSubject(p *project.Project, sample project.Sample, run Options) (*subject, error) {
	s := &subject{sample: sample, prerequisites: prerequisitesOf(p, sample)}
	generate, options := run.Generate, run.Cases
	options.OtherSamples = s.otherSamples()
	options.Examples = slices.Concat(options.OtherSamples, sample.Examples)
	s.planOptions = options
	if generate == nil {
		generate = plan.Generate
	}
	generated, err := generate(sample.Schema, sample.Object, options)
	if err != nil {
		return nil, err
	}
	broad := generated
	if len(options.Focus) > 0 || options.Deep {
		if broad, err = generate(sample.Schema, sample.Object, plan.Options{Seed: options.Seed, OtherSamples: options.OtherSamples}); err != nil {
			return nil, err
		}
	}
	const controls = 60
	s.Subject = check.Subject{Ref: sample.Ref, Sample: sample.Object, Plan: generated, Controls: broad.Edits[:min(controls, len(broad.Edits))], Scenarios: sample.Scenarios}
	s.Invariants = slices.DeleteFunc(slices.Clone(p.Config.Invariants), func(i rule.Invariant) bool { return i.Kind != "" && i.Kind != sample.Ref.Kind })
	return s, nil
}

// otherSamples are those of the same kind and version.
func (s *subject) otherSamples() []field.Object {
	return slices.DeleteFunc(slices.Clone(s.prerequisites.given), func(object field.Object) bool {
		return object["apiVersion"] != s.sample.Ref.APIVersion || object["kind"] != s.sample.Ref.Kind
	})
}

// planEditsOf adds the edits of a field for which the plan had no room, since a verdict on one may ask the others.
func (s *subject) planEditsOf(name string, seed uint64) {
	if name == "" || slices.ContainsFunc(s.Plan.Edits, func(edit plan.Edit) bool { return edit.Field == name }) {
		return
	}
	// The schema may no longer have the field, and the steps can still be judged.
	if focused, err := plan.Generate(s.sample.Schema, s.sample.Object, plan.Options{Seed: seed, Focus: []string{name}, OtherSamples: s.otherSamples()}); err == nil {
		s.Plan.Edits = append(s.Plan.Edits, focused.Edits...)
	}
}

func (s *subject) isUnfinished(t *trace.Trace) bool { return status.IsUnfinished(t.Stored(s.Ref)) }

// pendingPod is the first of the sample's that cannot start.
func (s *subject) pendingPod() (pod scenario.Ref, why string) {
	if s.Baseline == nil { // the run was interrupted
		return pod, ""
	}
	for _, o := range objects.AtEnd(s.Baseline).Pods() {
		if why := objects.WhyPending(o.Pod()); why != "" {
			return o.Ref, why
		}
	}
	return pod, ""
}

// An order is a subject's scenario, as a test cluster gets it.
type order struct {
	protocol.Order
	of *subject
	// steps are as the check gave them, without the prerequisites.
	steps scenario.Scenario
	// chained is set if it is several edits in a row. If it breaks, each is run alone.
	chained bool
}

func (s *subject) order(steps scenario.Scenario, pace protocol.Pace) order {
	return order{Order: protocol.Order{Scenario: s.prerequisites.addTo(steps).WithLive(s.IsLive), Pace: pace, Resource: s.Ref, Canary: s.canary, Tasks: s.barePods.get().tasks}, of: s, steps: steps}
}
