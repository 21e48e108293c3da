package value_test

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/value"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

// probe asks one question about spec.mountToken. What is written is nil for absent.
func probe(aspect check.Aspect, marker, written any) checktest.Setup {
	resource := tracetest.Store("")
	if written != nil {
		resource = tracetest.Store("mountToken: ?", written)
	}
	return checktest.Setup{Check: value.Check, Cases: []check.Case{{
		Field: "spec.mountToken", Aspect: aspect, Steps: scenario.Create(resource),
		Probe: &check.Probe{Path: field.Keys("spec", "mountToken"), Marked: tracetest.JSON(tracetest.Store("mountToken: ?", marker))},
	}}}
}

func TestValue(t *testing.T) {
	const (
		grace    = "terminationGracePeriodSeconds: ?"
		token    = "automountServiceAccountToken: ?"
		overflow = int64(1<<32 + 137)
		wrong    = "error: spec.mountToken "
	)
	for _, test := range []struct {
		name   string
		aspect check.Aspect
		// The marker arrives at the "?" of pod as it is. What is written arrives as arrives.
		pod                      string
		marker, written, arrives any
		want, says               string
	}{
		{"absent stays absent", "absent", grace, 137, nil, nil, "passed", ""},
		{"absent gets a default", "absent", grace, 137, nil, 30, "passed", ""},
		{"absent becomes zero", "absent", "tolerations: [{key: a, tolerationSeconds: ?}]", 137, nil, 0, wrong + "absent", "tolerationSeconds: want <nil>, got 0"},
		{"absent becomes false", "absent", token, true, nil, false, "skipped", ""},
		{"zero stays zero", "zero", grace, 137, 0, 0, "passed", ""},
		{"zero is dropped", "zero", grace, 137, 0, nil, wrong + "zero", "An explicit 0 is taken for absent"},
		{"zero is replaced", "zero", grace, 137, 0, 30, wrong + "zero", "want 0, got 30"},
		{"false stays false", "zero", token, true, false, false, "passed", ""},
		{"false is dropped", "zero", token, true, false, nil, wrong + "zero", "An explicit false is taken for absent"},
		{"the field is a switch for another", "zero", "hostUsers: ?", true, false, nil, "passed", ""},
		{"false means the same as absent", "zero", "shareProcessNamespace: ?", true, false, nil, "passed", ""},
		{"zero is not allowed there", "zero", "activeDeadlineSeconds: ?", 137, 0, nil, "skipped", ""},
		{"no pointer", "zero", "hostname: ?", "marker", "", nil, "skipped", ""},
		{"the field lands nowhere", "zero", "", 137, 0, nil, "skipped", ""},
		{"a large number arrives", "large", grace, 137, overflow, overflow, "passed", ""},
		{"a large number is capped", "large", grace, 137, overflow, 3600, "passed", ""},
		{"a large number is truncated", "large", grace, 137, overflow, 137, wrong + "large", "arrives altered"},
		{"a large number becomes a float", "large", "hostname: ?", 137, overflow, "4.294967433e+09", wrong + "large", "arrives altered"},
		{"every item arrives", "items", "args: ?", []string{"second"}, []string{"first", "second"}, []string{"second", "first"}, "passed", ""},
		{"an item is lost", "items", "args: ?", []string{"second"}, []string{"first", "second"}, []string{"first"}, wrong + "items", "lost from a longer list"},
	} {
		probe(test.aspect, test.marker, test.written).Test(t, test.name, func(c *Cluster) {
			arrives := c.Spec("mountToken")
			if bytes.Equal(tracetest.JSON(arrives), tracetest.JSON(test.written)) {
				arrives = test.arrives
			}
			c.Put("Deployment web", "spec: {template: {spec: {containers: [{name: a}], "+test.pod+"}}}", arrives)
		}, test.want, test.says)
	}
	probe("zero", true, false).Test(t, "the operator writes a default over false", Syncs(Shop, "spec: {mountToken: true}"), wrong+"zero", "Store shop spec.mountToken: want false, got true")
}

func TestAZeroThatIsAnsweredOtherwiseIsNotLost(t *testing.T) {
	onZero := func(parts ...Operator) Operator {
		return All(func(c *Cluster) {
			replicas, _ := c.Spec("mountToken").(int64)
			c.Put("Deployment web", "spec: {replicas: ?}", max(replicas, 1))
		}, When(Has("mountToken", int64(0)), parts...))
	}
	const lost = "error: spec.mountToken zero"
	s := probe("zero", 4, 0)
	s.Test(t, "it switches the child off", onZero(Removes("Deployment web")), "passed")
	s.Test(t, "the status says no", onZero(Says("error: x must be above 0")), "waived: refused", "must be above 0")
	s.Test(t, "the child is invalid", onZero(func(c *Cluster) { c.Invalid("Deployment web", "spec.replicas", "too few") }), "waived: our bad value")
	s.Test(t, "nothing is said", onZero(), lost, "want 0, got 1")
	s.Test(t, "the status only repeats the spec", All(onZero(), func(c *Cluster) { c.Status("note: ?", fmt.Sprint("asked for ", c.Spec("mountToken"))) }), lost)
	s.Test(t, "a warning passes after the create", onZero(When(AtFirst, Warns("GetFail", "not in the cache yet"))), lost)
}

func TestAnInvalidChildThatNoValueOfOursExplains(t *testing.T) {
	rejected := func(c *Cluster) {
		c.Invalid("StatefulSet db", "spec.volumeClaimTemplates[0].spec.accessModes", "Required value")
	}
	withoutClaim := func(parts ...Operator) Operator {
		return func(c *Cluster) {
			if c.Spec("storage") != nil && c.Spec("storage.claim") == nil {
				All(parts...)(c)
			} else {
				c.Put("StatefulSet db", "")
			}
		}
	}
	s := checktest.Setup{Check: value.Check, Spec: "storage: {claim: {size: 1Gi}}"}
	s.Test(t, "it does without", withoutClaim(Syncs("StatefulSet db", "")), "passed")
	s.Test(t, "it makes one up", withoutClaim(rejected), "error: made-up statefulsets spec.volumeClaimTemplates", "Required value")
	s.Test(t, "it writes one back", withoutClaim(func(c *Cluster) { c.Invalid(Shop, "spec.storage.claim.size", "Required value") }),
		"error: made-up stores spec.storage.claim.size", "own write to the resource")
	s.Test(t, "it says no", withoutClaim(rejected, Says("conditions: [{type: Ready, status: 'False', reason: ClaimMissing}]")), "waived: refused", "ClaimMissing")
}

func TestItPlansOnlyWhatTheSchemaAllows(t *testing.T) {
	cases, _ := value.Check.Plan(check.Env{Subject: check.Subject{Plan: &plan.Plan{
		Edits:   []plan.Edit{checktest.Edit("spec.peers", "peers: [a]", "peers: [a, b]")},
		Scalars: []plan.Scalar{{Field: "spec.mountToken", Marked: tracetest.Store("mountToken: 4"), Absent: tracetest.Store("")}},
		Sparse:  []plan.Sparse{{Field: "spec.storage", Resource: tracetest.Store("storage: {}"), OnlyLacks: true}, {Field: "spec.tls", Resource: tracetest.Store("tls: {}")}},
	}}})
	asked := map[check.Aspect]int{}
	for _, c := range cases {
		asked[c.Aspect]++
	}
	if want := (map[check.Aspect]int{"absent": 1, "items": 2, "made-up": 1}); !maps.Equal(asked, want) {
		t.Errorf("got %v, want %v", asked, want)
	}
}

func TestASettingForPodsThatNeverArrives(t *testing.T) {
	const labels = "{type: object, additionalProperties: {type: string}}"
	s := checktest.Setup{Check: value.Check, Spec: "tier: silver", Schema: "podLabels: " + labels + ", nodeSelector: " + labels + ", labelled: {type: boolean}"}
	passesOn := func(labels, selector string) Operator {
		return func(c *Cluster) {
			c.Put("Deployment app", "spec: {template: {metadata: {labels: ?}, spec: {nodeSelector: ?}}}", c.Spec(labels), c.Spec(selector))
		}
	}
	s.Test(t, "both arrive", passesOn("podLabels", "nodeSelector"), "passed")
	s.Test(t, "one is lost", passesOn("nothing", "nodeSelector"), "warning: spec.podLabels lost", "nodeSelector beside it")
	s.Test(t, "neither does, so the pods are not theirs", passesOn("nothing", "nothing"), "passed")
	s.Test(t, "a switch governs it", All(passesOn("nothing", "nodeSelector"), When(Has("labelled", true), passesOn("podLabels", "nodeSelector"))), "passed")
	s.Test(t, "more may be to come", All(passesOn("nothing", "nodeSelector"), Says("phase: Pending")), "inconclusive")
	s.Schema = strings.Replace(s.Schema, "{type: object,", "{description: Deprecated., type: object,", 1)
	s.Test(t, "its description says so", passesOn("nothing", "nodeSelector"), "passed")
}
