package finding

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/secret"
)

// This file takes the sample's secrets out of a finding's steps, and puts them back.

// placeholder stands for the value that the sample has at a path.
func placeholder(path field.Path) string { return "(secret from " + path.String() + ")" }

var anyPlaceholder = regexp.MustCompile(`^\(secret from (.+)\)$`)

func withoutSecrets(c check.Case, sample field.Object, known *secret.Set) check.Case {
	places := map[any][]field.Path{}
	for path, leaf := range field.Leaves(sample) {
		if known.Holds(secret.Text(leaf)) {
			places[leaf] = append(places[leaf], path)
		}
	}
	return mapValues(c, func(at field.Path, leaf any, inPatch bool) any {
		paths := places[leaf]
		if len(paths) == 0 && (inPatch || c.Scenario != "") { // it may be copied from the child, or be the scenario's own
			return known.MaskValue(leaf)
		} else if len(paths) == 0 { // it is no secret of the sample's, or was made up
			return leaf
		}
		// Two fields that are equal today need not be at the replay.
		return placeholder(paths[max(0, slices.IndexFunc(paths, func(path field.Path) bool { return slices.Equal(path, at) }))])
	})
}

func withSecrets(c check.Case, sample project.Sample, known *secret.Set) (check.Case, error) {
	values := map[string]any{}
	for path, leaf := range field.Leaves(sample.Object) {
		values[placeholder(path)] = leaf
	}
	var missing []string
	c = mapValues(c, func(_ field.Path, leaf any, _ bool) any {
		text, _ := leaf.(string)
		if value, found := values[text]; found {
			known.Add(secret.Text(value)) // the case that put it in a Secret may not be replayed
			return value
		}
		if match := anyPlaceholder.FindStringSubmatch(text); match != nil && !slices.Contains(missing, match[1]) {
			missing = append(missing, match[1])
		}
		return leaf
	})
	if len(missing) > 0 {
		return c, fmt.Errorf("secret values are not saved, and the sample %s no longer has %s; pass a file that does with --sample", sample.Ref, strings.Join(missing, " and "))
	}
	return c, nil
}

func lacksSecrets(steps scenario.Scenario) bool {
	encoded, _ := json.Marshal(steps) // steps are made to be stored as JSON
	return strings.Contains(string(encoded), secret.Masked)
}

// withScenarioSecrets takes each step that has lost a secret from the user's scenario again.
func withScenarioSecrets(c check.Case, sample project.Sample) (check.Case, error) {
	var own scenario.Scenario
	if i := slices.IndexFunc(sample.Scenarios, func(s check.Scenario) bool { return s.Case.Scenario == c.Scenario }); i >= 0 {
		own = sample.Scenarios[i].Case.Steps
	}
	for i := range c.Steps {
		if c.Scenario == "" || c.Check != "" || !lacksSecrets(c.Steps[i:i+1]) {
			continue
		}
		step := &c.Steps[i]
		if i >= len(own) || own[i].Verb != step.Verb {
			return c, fmt.Errorf("secret values are not saved, and the scenario %s no longer has step %d as it was; run it with --checks scenario", c.Scenario, i+1)
		}
		if step.Objects, step.Others, step.Patches = own[i].Objects, own[i].Others, own[i].Patches; step.Expect != nil {
			step.Expect = own[i].Expect
		}
	}
	return c, nil
}

// mapValues returns a copy of a case with each scalar of its objects and patches converted.
func mapValues(c check.Case, convert func(at field.Path, leaf any, inPatch bool) any) check.Case {
	ofObject := func(at field.Path, leaf any) any { return convert(at, leaf, false) }
	ofPatch := func(at field.Path, leaf any) any { return convert(at, leaf, true) }
	c.Steps = slices.Clone(c.Steps)
	for i := range c.Steps {
		step := &c.Steps[i]
		step.Objects, step.Patches = slices.Clone(step.Objects), slices.Clone(step.Patches)
		for j, object := range step.Objects {
			step.Objects[j] = mapDocument(object, ofObject)
		}
		step.Others, step.Expect = slices.Clone(step.Others), slices.Clone(step.Expect)
		for j, object := range step.Others {
			step.Others[j] = mapDocument(object, ofObject)
		}
		for j, e := range step.Expect {
			step.Expect[j].Object = mapDocument(e.Object, ofObject)
			step.Expect[j].Rule, _ = convert(nil, e.Rule, false).(string)
		}
		for j, patch := range step.Patches {
			step.Patches[j].Patch = mapDocument(patch.Patch, ofPatch)
		}
	}
	if c.Start != nil {
		c.Start = mapDocument(c.Start, ofObject)
	}
	if c.Probe != nil {
		c.Probe = new(*c.Probe)
		c.Probe.Marked = mapDocument(c.Probe.Marked, ofObject)
	}
	return c
}

func mapDocument(document json.RawMessage, convert func(field.Path, any) any) json.RawMessage {
	var content any
	if utiljson.Unmarshal(document, &content) != nil {
		return document
	}
	encoded, _ := json.Marshal(field.MapLeaves(content, convert)) // it was decoded from JSON
	return encoded
}
