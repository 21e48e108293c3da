package restart_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/restart"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func owns(name string) Operator { return func(c *Cluster) { c.Own(Shop, name, "") } }

func TestRestart(t *testing.T) {
	isNew, isReady := Lacks("Service web"), Says("phase: Ready")
	chained := When(isNew, Serves, owns("ConfigMap c"))
	s := checktest.Of(restart.Check)
	s.Test(t, "correct", All(Finalizes(), Serves, Runs("Deployment app"), isReady), "passed")
	s.Test(t, "one create decides another", chained, "error: ConfigMap absent", "the ConfigMap is never made")
	s.Test(t, "one update decides another", func(c *Cluster) {
		if AtFirst(c) || c.Field("Service web", "metadata.labels.tier") != c.Spec("tier") {
			Serves(c)
			c.Own(Shop, "ConfigMap c", "data: {tier: ?}", c.Spec("tier"))
		}
	}, "error: ConfigMap data", "ConfigMap c data.tier: want gold, got silver")
	s.Test(t, "a child is made twice", func(c *Cluster) {
		if Exists(c) && c.Field(Shop, "status.made") == nil {
			c.Own(Shop, "ConfigMap run-"+tracetest.Random(), "metadata: {generateName: run-}")
			c.Status("made: true")
		}
	}, "error: ConfigMap left")
	s.Test(t, "it never says that it is ready", When(isNew, Serves, isReady), "error: Store status.phase", "status.phase: want Ready")
	s.Test(t, "the finalizer goes before the cleaning up", func(c *Cluster) {
		if Deleting(c) && c.Field(Shop, "metadata.finalizers") != nil {
			All(Finalizes(), Removes("ConfigMap shop-config"))(c)
		} else if Exists(c) && !Deleting(c) {
			All(Finalizes(), Syncs("ConfigMap shop-config", ""))(c)
		}
	}, "error: ConfigMap left")
	s.Test(t, "a generated password", All(Serves, Generates("Secret login")), "passed")
	s.Test(t, "a Job that ran or not", When(isNew, Serves, owns("Job setup")), "passed")
	s.Test(t, "a status that a failed dial leaves behind", All(When(isNew, Serves, isReady), Dials), "passed")
	s.Test(t, "blocked", All(chained, When(func(c *Cluster) bool { return c.Record.FaultInjected && Exists(c) }, When(Lacks("ConfigMap c"), Dials))), "waived: blocked", "shop-client")

	noSuchWrite := scenario.Fault{Verb: "create", Resource: "services", Nth: 2}
	s.Cases = []check.Case{{Aspect: "disturbed", Steps: scenario.Scenario{scenario.Applying(checktest.TierEdit.Before).WithFault(noSuchWrite, scenario.Kill)}}}
	s.Test(t, "a fault that meets no write is no pass", Serves, "skipped")
}

func TestFaultsAtOneSortOfWriteAreOneFinding(t *testing.T) {
	inTurn := All(When(Lacks("ConfigMap a"), owns("ConfigMap a"), owns("Secret s")), When(Lacks("ConfigMap b"), owns("ConfigMap b"), owns("Service web")))
	checktest.Of(restart.Check).Run(t, When(Exists, inTurn)).ExpectFindings(t, []string{"error: Secret absent; error: Service absent"}, "its create of configmaps")
}

func TestEveryWriteGetsAFault(t *testing.T) {
	_, cases := checktest.Setup{Check: restart.Check}.Planned(t, When(Exists, Serves, Says("phase: Creating"), Says("phase: Ready"), Warns("Slow", "")))
	var got []string
	for _, c := range cases {
		if f := c.Steps[0].Fault; f != nil {
			got = append(got, fmt.Sprint(f.Type, " ", f.Resource, " ", f.Nth))
		}
	}
	if want := "kill services 1, kill stores 1, kill stores 2, conflict stores 1, failure services 1, lost-reply services 1"; strings.Join(got, ", ") != want {
		t.Errorf("got %q\nwant %s", got, want)
	}
}

func TestALongSeriesOfWritesGetsOnlySomeCrashes(t *testing.T) {
	for children, want := range map[int]int{31: 31, 32: 32, 200: 32} {
		_, cases := checktest.Setup{Check: restart.Check}.Planned(t, When(Exists, func(c *Cluster) {
			for i := range children {
				c.Own(Shop, fmt.Sprint("ConfigMap c", i), "")
			}
		}, Serves))
		crashes := map[string][]string{}
		for _, c := range cases {
			if f := c.Steps[0].Fault; f != nil && f.Type == scenario.Kill {
				crashes[f.Resource] = append(crashes[f.Resource], f.Name)
			}
		}
		if got := crashes["configmaps"]; len(got) != want || got[0] != "c0" || got[want-1] != fmt.Sprint("c", children-1) || len(crashes["services"]) != 1 {
			t.Errorf("with %d ConfigMaps, it crashes after %v", children, crashes)
		}
	}
}

func TestItEditsTheConfigurationThoughALabelReachesMoreChildren(t *testing.T) {
	label := checktest.Edit("metadata.labels", "tier: silver", "tier: silver")
	label.After = field.With(label.After, field.Keys("metadata", "labels", "team"), "blue")
	checktest.Of(restart.Check, label, checktest.TierEdit).Run(t, func(c *Cluster) {
		for _, name := range []string{"Secret login", "Service web", "Deployment app"} {
			c.Own(Shop, name, "metadata: {labels: {team: ?}}", c.Field(Shop, "metadata.labels.team"))
		}
		if c.Field("ConfigMap c", "data.tier") != c.Spec("tier") {
			c.Own(Shop, "ConfigMap c", "data: {tier: ?}", c.Spec("tier"))
			c.Own(Shop, "Deployment app", "spec: {template: {metadata: {annotations: {tier: ?}}}}", c.Spec("tier"))
		}
	}).Expect(t, "error: Deployment spec.template.metadata.annotations", `edit it: set spec.tier to "gold", and kill the operator after its update of configmaps c] failed`)
}

func TestItEditsTheConfigurationThoughAMarkerReachesMoreChildren(t *testing.T) {
	const sample = "image: a, extraConfig: a"
	s := checktest.Of(restart.Check, checktest.Edit("spec.image", sample, "image: b, extraConfig: a"), checktest.Edit("spec.extraConfig", sample, "image: a, extraConfig: b"))
	s.Test(t, "the restart is lost", When(Exists, func(c *Cluster) {
		for _, name := range []string{"Secret login", "Service web", "Role peers", "Deployment app"} {
			c.Own(Shop, name, "metadata: {annotations: {rolled: ?}}", c.Spec("image"))
		}
		if c.Field("ConfigMap c", "data.extra") != c.Spec("extraConfig") {
			c.Own(Shop, "ConfigMap c", "data: {extra: ?}", c.Spec("extraConfig"))
			c.Own(Shop, "Deployment app", "spec: {template: {metadata: {annotations: {extra: ?}}}}", c.Spec("extraConfig"))
		}
	}), "error: Deployment spec.template.metadata.annotations")
}
