package checks_test

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/drift"
	"github.com/seatrial/seatrial/internal/checks/foreign"
	"github.com/seatrial/seatrial/internal/checks/isolation"
	"github.com/seatrial/seatrial/internal/checks/panics"
	"github.com/seatrial/seatrial/internal/checks/ready"
	"github.com/seatrial/seatrial/internal/checks/reference"
	"github.com/seatrial/seatrial/internal/checks/restart"
	"github.com/seatrial/seatrial/internal/checks/rollback"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/checks/value"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/rule"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestNamed(t *testing.T) {
	if all, err := checks.Named(); err != nil || len(all) != len(checks.All()) {
		t.Errorf("no name gives %d checks and %v", len(all), err)
	}
	if one, err := checks.Named("panic"); err != nil || len(one) != 1 || one[0] != panics.Check {
		t.Errorf("panic gives %v and %v", one, err)
	}
	if _, err := checks.Named("updaet"); err == nil || !strings.Contains(err.Error(), "the checks are update, ") {
		t.Errorf("a misspelt name gives %v", err)
	}
}

// correct has no bug, and gives every check something to test.
func correct(c *Cluster) {
	if c.Step.Live {
		Replicates(c)
		return
	}
	for _, owner := range c.All("Store") {
		name := fmt.Sprintf("%.40s", strings.TrimPrefix(owner, "Store "))
		c.Own(owner, "Deployment "+name, WebWorkload, cmp.Or(c.Field(owner, "spec.replicas"), any(1)), c.Field(owner, "spec.image"))
		c.Own(owner, "Service "+name, "spec: {selector: {app: ?}}", name)
		c.Roll("Deployment " + name)
		c.StatusOf(owner, "ready: ?", c.Step.Hold.What == "" || c.Step.Hold.What.IsOfWatches())
	}
}

func forEachCheck(t *testing.T, test func(*testing.T, checktest.Setup)) {
	const served = "children.exists(c, c.kind == 'Service')"
	for _, chk := range checks.All() {
		s := checktest.Of(chk, checktest.ImageEdit)
		if s.Previous = correct; chk == value.Check {
			s.Spec, s.Edits = "replicas: 1", nil
		}
		if chk == reference.Check {
			s.Spec, s.Given = "image: 'app:1', login: keys", []field.Object{tracetest.Object("Secret keys", "data: {password: c2VzYW1l}")}
		}
		switch chk.Name {
		case "invariant":
			s.Invariants = []rule.Invariant{{Name: "served", Rule: served}}
		case "scenario":
			steps := scenario.Edit(checktest.ImageEdit.Before, checktest.ImageEdit.After)
			steps[1].Expect = []scenario.Expectation{{Rule: served}}
			s.Scenarios = []check.Scenario{{Case: check.Case{Scenario: "served.yaml", Steps: steps}}}
		}
		if chk.Plan != nil {
			t.Run(chk.Name, func(t *testing.T) { test(t, s) })
		}
		if s.Live = true; slices.Contains([]string{"update", "disruption", "data"}, chk.Name) {
			t.Run(chk.Name+" live", func(t *testing.T) { test(t, s) })
		}
	}
}

func TestACorrectOperatorPassesEachCheck(t *testing.T) {
	forEachCheck(t, func(t *testing.T, s checktest.Setup) { s.Run(t, correct).Expect(t, "passed") })
}

func TestACorrectOperatorPassesAllChecksTogether(t *testing.T) {
	s := checktest.Setup{Check: checks.All()[0], Also: checks.All()[1:], Spec: "replicas: 1, image: 'app:1', unread: {text: x, flag: true, list: [a]}", Previous: correct}
	s.Schema = "replicas: {type: integer, description: Defaults to 1.}"
	s.Run(t, correct).Expect(t, "passed")
}

func TestACheckWithNothingToTestSaysWhy(t *testing.T) {
	for _, chk := range []*check.Check{drift.Check, foreign.Check, rollback.Check, isolation.Check, ready.Check} {
		checktest.Of(chk).Test(t, chk.Name, Says("phase: Done"), "skipped", "skipped: ")
	}
	checktest.Of(restart.Check).Test(t, "restart", Warns("Idle", ""), "skipped", "writes nothing of its own")
}

// spoiling has the check judge with each of its traces changed.
func spoiling(chk check.Check, spoil func(*trace.Trace) *trace.Trace, judged func(check.Verdict)) *check.Check {
	judge := chk.Judge
	chk.Judge = func(env check.Env, c check.Case) check.Verdict {
		runAll := env.RunAll
		env.RunAll = func(all ...scenario.Scenario) (traces []*trace.Trace) {
			for _, t := range runAll(all...) {
				traces = append(traces, spoil(t))
			}
			return traces
		}
		judged(judge(env, c))
		return check.Verdict{}
	}
	return &chk
}

func TestATraceThatIsCutShortIsNoEvidence(t *testing.T) {
	forEachCheck(t, func(t *testing.T, s checktest.Setup) {
		chk := *s.Check
		for length := range 5 {
			cut := func(whole *trace.Trace) *trace.Trace {
				return &trace.Trace{Steps: whole.Until(length).Steps, Broken: "the cluster failed"}
			}
			s.Check = spoiling(chk, cut, func(verdict check.Verdict) {
				if verdict.Outcome != check.Inconclusive && verdict.Outcome != check.Vacuous {
					t.Errorf("%d steps give %+v", length, verdict)
				}
			})
			s.Run(t, correct)
		}
	})
}

func TestNoRunPassesWithALostTrace(t *testing.T) {
	forEachCheck(t, func(t *testing.T, s checktest.Setup) {
		const tries = 5
		var asked, nth int
		var lost scenario.Scenario
		s.Spoil = func(o protocol.Order, t *trace.Trace) {
			// If only its first steps were needed, they are run again by themselves.
			isSecondTry := nth > 0 && asked >= nth && len(o.Scenario) < len(lost) && reflect.DeepEqual(o.Scenario, lost[:len(o.Scenario)])
			if asked++; asked == nth || isSecondTry {
				lost, *t = o.Scenario, trace.Trace{Broken: "the worker died", Lost: true}
			}
		}
		s.Run(t, correct)
		for all := asked; nth < all; {
			asked, nth = 0, nth+max(1, all/tries)
			if result := s.Run(t, correct); len(result.Symptoms) > 0 || asked >= nth && result.Err == nil && result.Lost == "" {
				t.Errorf("with trace %d lost:\n%s", nth, result.Text())
			}
		}
	})
}

func TestAPlanDoesNotCallAFieldAbsentForABrokenTrace(t *testing.T) {
	s := checktest.Of(rollback.Check, checktest.ImageEdit)
	s.Spoil = func(order protocol.Order, t *trace.Trace) {
		if bytes.Contains(tracetest.JSON(order.Scenario), []byte(scenario.Unobtainable)) {
			*t = trace.Trace{Broken: "the worker died", Lost: true}
		}
	}
	s.Run(t, correct).Expect(t, "skipped", "could not be planned: the worker died")
}

func TestAFindingFileWithStepsTakenOutFindsNothingInACorrectOperator(t *testing.T) {
	forEachCheck(t, func(t *testing.T, s checktest.Setup) {
		_, planned := s.Planned(t, correct)
		s.Cases = []check.Case{}
		for _, c := range planned {
			for len(c.Steps) > 1 {
				c.Steps = c.Steps[:len(c.Steps)-1]
				s.Cases = append(s.Cases, c)
			}
		}
		if result := s.Run(t, correct); len(result.Symptoms) > 0 {
			t.Error(result.Text())
		}
	})
}

func TestStepsAreToldInWords(t *testing.T) {
	create := scenario.Applying(tracetest.Store("size: 1, old: true"))
	web, admin := tracetest.RefTo("Service web"), tracetest.RefTo("Service admin")
	fault := scenario.Fault{Verb: "update", Resource: "stores", Subresource: "status", Name: "shop", Nth: 2}
	for want, steps := range map[string]scenario.Scenario{
		`create the sample, but set spec.size to 2; edit it: remove spec.old, set spec.tier to "gold"; delete Store shop`: scenario.Edit(
			tracetest.Store("size: 2, old: true"), tracetest.Store("size: 2, tier: gold")).Then(scenario.Step{Verb: scenario.Delete, Target: &tracetest.Shop}),
		"create the sample in the namespace elsewhere":      {{Verb: scenario.Apply, Objects: create.Objects, Namespace: "elsewhere"}},
		"delete Store shop in the foreground":               {create, {Verb: scenario.Delete, Target: &tracetest.Shop, Foreground: true}},
		"by hand: delete Service web; delete Service admin": {create, {Verb: scenario.Tamper, Removes: []scenario.Ref{web, admin}}},
		"on Service web and Service admin, set spec.replicas to 3": {create, {
			Verb: scenario.Tamper, Patches: []scenario.Patch{setup.Patch(web, setup.Replicas, 3), setup.Patch(admin, setup.Replicas, 3)},
		}},
		"restart the operator": {create, scenario.Reconciling(scenario.Restart)},
		"kill the operator after its update of stores/status shop (number 2)": {create.WithFault(fault, scenario.Kill)},
		"until the next step":         {create.WithFault(fault, scenario.Stop)},
		"with a conflict":             {create.WithFault(fault, scenario.Conflict)},
		"with a 500":                  {create.WithFault(fault, scenario.Failure)},
		"delay the operator's update": {create.WithFault(fault, scenario.Delay)},
		"cache miss its own update":   {create.WithFault(fault, scenario.Lag)},
		"have a pod of the Service web come back with a new address": {create, {Verb: scenario.Disrupt, Disruption: scenario.NewAddress, Target: &web}},
		"a list of stores from before the last change":               {create, {Verb: scenario.Reconcile, Hold: scenario.Hold{What: scenario.OldList, Resource: "stores"}}},
		"lose the reply": {create.WithFault(fault, scenario.LostReply)},
	} {
		checktest.Setup{Check: panics.Check, Spec: "size: 1, old: true", Cases: []check.Case{{Steps: steps}}}.Test(t, want, Serves, "passed", want)
	}
}
