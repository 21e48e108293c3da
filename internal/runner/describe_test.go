package runner

import (
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestDescribe(t *testing.T) {
	steps := scenario.Edit(tracetest.Store("size: 2, old: true"), tracetest.Store("size: 2, tier: gold")).Then(scenario.Step{Verb: scenario.Delete, Target: &tracetest.Shop})
	got := strings.Join(describe(tracetest.Store("size: 1, old: true"), steps), "; ")
	if want := `create the sample, but set spec.size to 2; edit it: remove spec.old, set spec.tier to "gold"; delete Store shop`; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestAnObjectInThePlaceOfNullIsToldAsJSON(t *testing.T) {
	got := describeChanges(tracetest.Store("tls: null"), tracetest.Store("tls: {issuer: {name: ca}}"))
	if !strings.Contains(got, `"ca"`) || strings.Contains(got, "map[") {
		t.Errorf("got %s", got)
	}
}

func TestDescribeTellsEveryKindOfStep(t *testing.T) {
	sample := tracetest.Store("")
	create := scenario.Applying(sample)
	web, admin, scale := scenario.Ref{Kind: "Service", Name: "web"}, scenario.Ref{Kind: "Service", Name: "admin"}, []byte(`{"spec":{"replicas":3}}`)
	faulted := func(fault scenario.FaultType) scenario.Step {
		step := create
		step.Fault = &scenario.Fault{Type: fault, Verb: "update", Resource: "stores", Subresource: "status", Name: "shop", Nth: 2}
		return step
	}
	for want, step := range map[string]scenario.Step{
		"create the sample in the namespace elsewhere":                   {Verb: scenario.Apply, Objects: create.Objects, Namespace: "elsewhere"},
		"delete Store shop in the foreground":                            {Verb: scenario.Delete, Target: &tracetest.Shop, Foreground: true},
		"by hand: delete Service web; delete Service admin":              {Verb: scenario.Tamper, Removes: []scenario.Ref{web, admin}},
		"on Service web and Service admin, set spec.replicas to 3":       {Verb: scenario.Tamper, Patches: []scenario.Patch{{Target: web, Patch: scale}, {Target: admin, Patch: scale}}},
		"restart the operator":                                           scenario.Reconciling(scenario.Restart),
		"kill the operator after its update of stores/status shop (numb": faulted(scenario.Kill),
		"(number 2), until the next step":                                faulted(scenario.Stop),
		"with a conflict":                                                faulted(scenario.Conflict),
		"with a 500":                                                     faulted(scenario.Failure),
		"lose the reply":                                                 faulted(scenario.LostReply),
	} {
		if got := describe(sample, scenario.Scenario{step})[0]; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
	if got := describe(sample, scenario.Scenario{faulted("kil")})[0]; got != "create the sample" {
		t.Errorf("a fault that does not exist gives %q", got)
	}
}
