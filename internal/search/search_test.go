package search_test

import (
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/drift"
	"github.com/seatrial/seatrial/internal/checks/panics"
	"github.com/seatrial/seatrial/internal/checks/update"
)

const schema = `
	tier: {type: string}, note: {type: string}, cache: {type: boolean}, audit: {type: boolean}, frozen: {type: boolean}, broken: {type: boolean},
	kind: {type: string, enum: [Deployment, StatefulSet]},
	ingress: {type: object, properties: {enabled: {type: boolean}, host: {type: string}}}`

func searching(chk *check.Check) checktest.Setup {
	return checktest.Setup{Check: chk, Spec: "tier: silver", Schema: strings.ReplaceAll(schema, "\t", " ")}
}

func isSet(path string) func(*Cluster) bool {
	return func(c *Cluster) bool { return c.Spec(path) != nil }
}

func TestAChildBehindASwitchMeetsTheChecksOfTheWholeResource(t *testing.T) {
	s := searching(drift.Check)
	ingress := Syncs("Ingress web", "spec: {}")
	s.Test(t, "it comes back", All(Serves, When(Has("ingress.enabled", true), ingress)), "passed")
	s.Test(t, "it does not", All(Serves, When(Has("ingress.enabled", true), When(AtFirst, ingress))), "error: Ingress deleted", "spec.ingress.enabled")
}

func TestAnotherKindOfWorkloadGetsTheEdits(t *testing.T) {
	const template = "spec: {template: {metadata: {labels: {tier: ?}}}}"
	searching(update.Check).Test(t, "only it is never updated", func(c *Cluster) {
		if c.Spec("kind") == "StatefulSet" {
			c.Remove("Deployment app")
			c.PutOnce("StatefulSet app", template, c.Spec("tier"))
		} else {
			c.Remove("StatefulSet app")
			c.Put("Deployment app", template, c.Spec("tier"))
		}
	}, "error: StatefulSet spec.template.metadata.labels", "[spec.kind spec.tier]")
}

func TestTwoFieldsMeetAndTheFindingNamesJustThose(t *testing.T) {
	crash := When(Has("audit", true), When(isSet("note"), Logs("panic: no such note")))
	for name, operator := range map[string]Operator{
		"among switches that do no harm": All(Serves, crash),
		"beside one that fails":          All(Serves, crash, When(Has("broken", true), Fails("it cannot be"))),
		"beside one that pauses":         When(func(c *Cluster) bool { return c.Index == 0 || c.Spec("frozen") != true }, Serves, crash),
	} {
		t.Run(name, func(t *testing.T) {
			result := searching(panics.Check).Run(t, operator)
			if len(result.Symptoms) != 1 || strings.Join(result.Symptoms[0].Fields, " ") != "spec.audit spec.note" {
				t.Errorf("got %s", result.Text())
			}
		})
	}
}

func TestASwitchThatHoldsBackOneFieldIsAPolicy(t *testing.T) {
	searching(update.Check).Test(t, "", All(Serves, func(c *Cluster) {
		if c.Spec("frozen") != true || c.Get("ConfigMap c") == nil {
			c.Put("ConfigMap c", "data: {note: ?}", c.Spec("note"))
		}
	}), "waived: policy", "spec.frozen")
}

func TestARefusedSwitchIsTriedAgainOnAShape(t *testing.T) {
	searching(panics.Check).Test(t, "", All(Serves,
		When(Has("ingress.enabled", true), Syncs("Ingress web", "spec: {}"), When(Has("cache", true), When(isSet("note"), Logs("panic: no such note")))),
		When(Has("cache", true), When(Not(Has("ingress.enabled", true)), Fails("a cache needs an ingress"))),
	), "error: no such note", "spec.cache spec.ingress.enabled spec.note")
}
