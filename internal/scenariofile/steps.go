package scenariofile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/rule"
	"github.com/seatrial/seatrial/internal/scenario"
)

// A completer checks a scenario's steps in order, and fills in what they leave to the sample.
type completer struct {
	sample    project.Sample
	hasFaults bool
	// resource is as it was last applied.
	resource json.RawMessage
}

func refOf(document json.RawMessage) scenario.Ref {
	var object metav1.PartialObjectMetadata
	_ = json.Unmarshal(document, &object) // anything else has no kind
	return scenario.Ref{APIVersion: object.APIVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}
}

func isResource(sample scenario.Ref, document json.RawMessage) bool {
	return refOf(document).Is(sample)
}

func isWhole(ref scenario.Ref) bool { return ref.APIVersion != "" && ref.Kind != "" && ref.Name != "" }

var verbs = []scenario.Verb{scenario.Apply, scenario.Delete, scenario.Tamper, scenario.Reconcile, scenario.Wait, scenario.Disrupt}

func (c *completer) complete(written step) (scenario.Step, error) {
	s := written.Step
	switch {
	case !slices.Contains(verbs, s.Verb):
		return s, fmt.Errorf("its verb is %q; choose from %v", s.Verb, verbs)
	case s.Verb != scenario.Apply && (written.Patch != nil || len(s.Objects) > 0):
		return s, errors.New("only the verb apply takes objects or a patch")
	case s.Verb == scenario.Disrupt && !slices.Contains(scenario.Disruptions, s.Disruption):
		return s, fmt.Errorf("its disruption is %q; choose from %v", s.Disruption, scenario.Disruptions)
	case s.Fault != nil && (!slices.Contains(scenario.FaultTypes, s.Fault.Type) || s.Fault.Nth < 1):
		return s, fmt.Errorf("its fault needs nth, from 1, and a type from %v", scenario.FaultTypes)
	case s.Hold != scenario.Hold{} && !slices.Contains(scenario.Holds, s.Hold.What):
		return s, fmt.Errorf("its hold is of %q; choose from %v", s.Hold.What, scenario.Holds)
	case s.Trigger != "" && s.Trigger != scenario.Restart && !slices.Contains(scenario.CheapTriggers, s.Trigger):
		return s, fmt.Errorf("its trigger is %q; choose %s, or from %v", s.Trigger, scenario.Restart, scenario.CheapTriggers)
	case c.hasFaults && (s.Fault != nil || s.Hold != scenario.Hold{}):
		return s, errors.New("a scenario that lists faults can have no fault and no hold of its own")
	case s.Optional || s.Live || s.OwnRole || s.AwaitAnswer || s.UptimeSeconds != 0 || s.Namespace != "" || len(s.Withholds)+len(s.IfMissing) > 0:
		return s, errors.New("optional, live, ownRole, awaitAnswer, uptimeSeconds, namespace, withholds and ifMissing are only for finding files; take it out")
	}
	if s.Verb == scenario.Delete {
		s.Target = cmp.Or(s.Target, &c.sample.Ref)
	}
	if s.Verb == scenario.Apply {
		if err := c.completeApply(&s, written.Patch); err != nil {
			return s, err
		}
	}
	if c.resource == nil {
		return s, fmt.Errorf("the first step must apply %s; the step {verb: apply} does", c.sample.Ref)
	}
	targets := slices.Clone(s.Removes)
	for _, patch := range s.Patches {
		targets = append(targets, patch.Target)
	}
	for _, other := range s.Others {
		targets = append(targets, refOf(other))
	}
	if s.Target != nil && !isWhole(*s.Target) || slices.ContainsFunc(targets, func(ref scenario.Ref) bool { return !isWhole(ref) }) {
		return s, errors.New("each object and each target needs its apiVersion, kind and name")
	}
	return s, checkExpectations(s.Expect)
}

// completeApply leaves the resource under test alone in Objects, as the runner needs it.
func (c *completer) completeApply(s *scenario.Step, patch json.RawMessage) error {
	resource, onlyOthers := c.resource, len(s.Objects) > 0 && patch == nil && c.resource != nil
	if resource == nil {
		resource = field.Encode(c.sample.Object)
	}
	for _, object := range s.Objects {
		if isResource(c.sample.Ref, object) {
			resource, onlyOthers = object, false
		} else {
			s.Others = append(s.Others, object)
		}
	}
	if onlyOthers {
		s.Verb, s.Objects = scenario.Tamper, nil
		return nil
	}
	if patch != nil {
		merged, err := jsonpatch.MergePatch(resource, patch)
		if err != nil || !isResource(c.sample.Ref, merged) {
			return errors.New("its patch must be a part of the resource, such as {spec: {replicas: 3}}, and keep the name")
		}
		resource = merged
	}
	c.resource = field.Encode(field.Decode(resource))
	s.Objects = []json.RawMessage{c.resource}
	return nil
}

func checkExpectations(all []scenario.Expectation) error {
	for _, e := range all {
		switch {
		case (e.Rule == "") == (e.Object == nil):
			return errors.New("each item under expect has either an object or a rule")
		case e.Object != nil && refOf(e.Object).Kind == "":
			return errors.New("an object under expect needs its kind, and metadata as Kubernetes has it")
		case e.Rule != "":
			if _, err := rule.Compile(e.Rule); err != nil {
				return fmt.Errorf("a rule does not compile: %w", err)
			}
		}
	}
	return nil
}
