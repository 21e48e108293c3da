// Package checktest tests a check against scripted operators, with no cluster. It uses the real runner, so
// a test goes through screening, the waivers and confirmation as a run does. The package script has parts for operators.
//
//	store := checktest.Setup{Check: update.Check, Spec: "tier: silver"}
//	store.Test(t, "correct", script.Follows, "passed")
//	store.Test(t, "never updates", script.Stale, "error: Service metadata.labels", "got silver")
package checktest

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/rule"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

// A Setup is a check, and the sample to run it on: the Store shop of [tracetest]. It needs only a Check.
type Setup struct {
	Check *check.Check
	// Also are more checks to run with it.
	Also []*check.Check
	// Spec is the sample's, as the inside of a YAML flow mapping: "tier: silver, replicas: 3".
	Spec string
	// Schema has the properties of the spec in that form: "tier: {type: string}". Those that it lacks are inferred from the sample.
	Schema string
	// Edits, if set, take the place of the plan that the schema gives. Without a Spec, the first begins with the sample.
	Edits []plan.Edit
	// Cases, if set, take the place of those that the check plans.
	Cases []check.Case
	// Other is a second sample, with its schema. It gets no edits.
	Other       field.Object
	OtherSchema string
	// Given are the other objects of the sample's file.
	Given []field.Object
	// Invariants and Scenarios are the user's own.
	Invariants []rule.Invariant
	Scenarios  []check.Scenario
	// Previous is the release to upgrade from, if there is one.
	Previous tracetest.Operator
	// Live adds the cases with live pods. Cases and [Setup.Planned] are then about those.
	Live bool
	// Spoil may change each trace, to make it broken or lost.
	Spoil func(protocol.Order, *trace.Trace)
}

// Edit is an edit of the named field, from one [Setup.Spec] to another.
func Edit(name, before, after string) plan.Edit {
	return plan.Edit{Field: name, Root: name, Action: plan.Change, Before: tracetest.Store(before), After: tracetest.Store(after)}
}

// Test runs the check in a subtest, and calls [Result.Expect].
func (s Setup) Test(t *testing.T, name string, operator tracetest.Operator, want string, says ...string) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		t.Helper()
		s.Run(t, operator).Expect(t, want, says...)
	})
}

// Run runs the check on an operator.
func (s Setup) Run(t *testing.T, operator tracetest.Operator) *Result {
	t.Helper()
	result := &Result{names: map[string]string{}}
	options := runner.Options{Generate: s.generate, Live: s.Live}
	for _, chk := range append([]*check.Check{s.Check}, s.Also...) {
		options.Checks = append(options.Checks, result.notingNames(*chk))
	}
	if s.Cases != nil && s.Live {
		options.Checks[0].PlanLive = func(_, _ check.Env) ([]check.Case, string) { return s.Cases, "" }
	} else if s.Cases != nil {
		options.Checks[0].Plan = func(check.Env) ([]check.Case, string) { return s.Cases, "" }
	}
	r, err := runner.New(s.Project(t), options)
	if err != nil {
		t.Fatal(err)
	}
	if result.Result, result.Err = r.Run(t.Context(), s.clusters(operator), Unobserved{}); result.Err != nil {
		result.Result = &finding.Result{}
	}
	return result
}

func (s Setup) clusters(operator tracetest.Operator) Clusters {
	scripted := Scripted(func(c *tracetest.Cluster) {
		if c.Previous && s.Previous != nil {
			s.Previous(c)
		} else {
			operator(c)
		}
	})
	var mu sync.Mutex
	return func(order protocol.Order) *trace.Trace {
		t := scripted(order)
		mu.Lock()
		defer mu.Unlock()
		if s.Spoil != nil {
			s.Spoil(order, t)
		}
		return t
	}
}

// Project has the setup's samples, for a test that makes its own runner.
func (s Setup) Project(t *testing.T) *project.Project {
	t.Helper()
	sample := tracetest.Store(s.Spec)
	if s.Spec == "" && len(s.Edits) > 0 {
		sample = s.Edits[0].Before
	}
	p := &project.Project{Samples: []project.Sample{{Ref: tracetest.Shop, Object: sample, Schema: schemaOf(t, sample, s.Schema)}}}
	p.Config.Invariants, p.Samples[0].Scenarios = s.Invariants, s.Scenarios
	if s.Other != nil {
		p.Samples[0].Before = []json.RawMessage{field.Encode(s.Other)}
		p.Samples = append(p.Samples, project.Sample{
			Ref:    tracetest.RefTo(fmt.Sprint(s.Other["kind"], " ", objects.Metadata(field.Encode(s.Other)).Name)),
			Object: s.Other, Schema: schemaOf(t, s.Other, s.OtherSchema), After: []json.RawMessage{field.Encode(sample)},
		})
	}
	for _, object := range s.Given {
		p.Samples[0].Before = append(p.Samples[0].Before, field.Encode(object))
	}
	if s.Previous != nil {
		p.Previous = &protocol.Release{}
	}
	return p
}

func (s Setup) generate(schema *apiextensionsv1.JSONSchemaProps, sample field.Object, options plan.Options) (*plan.Plan, error) {
	generated, err := plan.Generate(schema, sample, options)
	switch {
	case err != nil:
		return nil, err
	case sample["kind"] != tracetest.Shop.Kind:
		return &plan.Plan{}, nil
	case s.Edits == nil:
		return generated, nil
	}
	given := &plan.Plan{Fields: generated.Fields, Edits: s.Edits}
	for _, edit := range s.Edits {
		if !slices.ContainsFunc(given.Fields, func(f plan.Field) bool { return f.Name == edit.Field }) {
			given.Fields = append(given.Fields, plan.Field{Name: edit.Field})
		}
	}
	return given, nil
}

// TierEdit, ImageEdit and ReplicasEdit are of the fields that the parts in the package script read.
var (
	TierEdit     = Edit("spec.tier", "tier: silver", "tier: gold")
	ImageEdit    = Edit("spec.image", "replicas: 1, image: 'app:1'", "replicas: 1, image: 'app:2'")
	ReplicasEdit = Edit("spec.replicas", "replicas: 1, image: 'app:1'", "replicas: 2, image: 'app:1'")
)

// Of is the setup of a check with just these edits, or else with [TierEdit].
func Of(chk *check.Check, edits ...plan.Edit) Setup {
	if len(edits) == 0 {
		edits = []plan.Edit{TierEdit}
	}
	return Setup{Check: chk, Edits: edits}
}

// Planned runs the check, and also returns the cases that it planned for the sample.
func (s Setup) Planned(t *testing.T, operator tracetest.Operator) (result *Result, cases []check.Case) {
	t.Helper()
	noting, chk := *s.Check, s.Check
	note := func(env check.Env) func([]check.Case, string) ([]check.Case, string) {
		return func(planned []check.Case, notApplicable string) ([]check.Case, string) {
			if env.First {
				cases = planned
			}
			return planned, notApplicable
		}
	}
	if s.Live {
		noting.PlanLive = func(env, simulated check.Env) ([]check.Case, string) { return note(env)(chk.PlanLive(env, simulated)) }
	} else {
		noting.Plan = func(env check.Env) ([]check.Case, string) { return note(env)(chk.Plan(env)) }
	}
	s.Check = &noting
	result = s.Run(t, operator)
	return result, cases
}
