package campaign

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

type world = trialtest.World

// A script is a [Worlds] in which a function plays the operator.
type script func(*world, trial.Pace)

func (s script) Record(_ context.Context, order trial.Order) *trial.Recording {
	return trialtest.Run(order.Case, func(w *world) { s(w, order.Pace) })
}

func (script) Size() int { return 1 }

type unobserved struct{}

func (unobserved) Stage(string)      {}
func (unobserved) Progress(Progress) {}
func (unobserved) Found(*Finding)    {}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// campaignOf tests an empty Store whose spec may have these strings. The default check is update.
func campaignOf(options Options, fields ...string) *Campaign {
	type properties = map[string]apiextensionsv1.JSONSchemaProps
	spec := properties{}
	for _, name := range fields {
		spec[name] = apiextensionsv1.JSONSchemaProps{Type: "string"}
	}
	if options.Checks == nil {
		options.Checks = must(check.Named("update"))
	}
	return must(New(&project.Project{Samples: []project.Sample{{
		Ref: trialtest.Shop, Object: trialtest.Store(""),
		Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", Properties: properties{"spec": {Type: "object", Properties: spec}}},
		Before: []json.RawMessage{trialtest.JSON(trialtest.Object("Secret given", "stringData: {password: from-the-sample}"))},
	}}}, options))
}

func run(t *testing.T, c *Campaign, s script) *Result {
	t.Helper()
	result, err := c.Run(t.Context(), s, unobserved{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

const labels = "metadata: {labels: {tier: ?, team: ?}}"

func correct(w *world, _ trial.Pace) {
	w.Own("Store shop", "Service web", labels, w.Spec("tier"), w.Spec("team"))
}

func stale(w *world, _ trial.Pace) {
	w.PutOnce("Service web", labels, w.Spec("tier"), w.Spec("team"))
	w.PutOnce("Service admin", labels, w.Spec("tier"), w.Spec("team"))
}

func onlyFinding(t *testing.T, result *Result) *Finding {
	t.Helper()
	if len(result.Findings) != 1 || len(result.Flaky) > 0 {
		t.Fatalf("want one finding and nothing flaky, got %s", trialtest.JSON(result))
	}
	return result.Findings[0]
}

func TestACorrectOperatorPasses(t *testing.T) {
	result := run(t, campaignOf(Options{Checks: check.All()}, "tier", "team"), func(w *world, _ trial.Pace) {
		for _, store := range w.All("Store") {
			name := fmt.Sprintf("Service %.40s-web", strings.TrimPrefix(store, "Store "))
			w.Own(store, name, labels, w.Field(store, "spec.tier"), w.Field(store, "spec.team"))
		}
	})
	if len(result.Findings)+len(result.Flaky)+result.Refused+result.Inconclusive > 0 || result.Tallies["update"].Judged == 0 || result.Stopped != "" {
		t.Errorf("got %s", trialtest.JSON(result))
	}
	for _, name := range []string{"drift", "foreign", "churn", "deletion", "restart", "rbac", "isolation"} {
		if result.Tallies[name].Judged == 0 {
			t.Errorf("%s judged nothing", name)
		}
	}
	if !slices.ContainsFunc(result.Skipped, func(s Skipped) bool { return s.Check == "ready" }) || result.Tallies["ready"].Judged > 0 {
		t.Errorf("with no workload, ready must be skipped and not pass: %+v", result.Skipped)
	}
}

func TestOneCauseIsOneFindingWithAStableID(t *testing.T) {
	for seed := range uint64(3) {
		finding := onlyFinding(t, run(t, campaignOf(Options{Cases: cases.Options{Seed: seed}}, "tier", "team"), stale))
		if !slices.Equal(finding.Fields, []string{"spec.team", "spec.tier"}) || len(finding.Objects) != 4 {
			t.Errorf("want two fields on each of two Services, got %+v", finding)
		}
		// Users keep ids, so this one must not change with a release either.
		if finding.ID != "update-f9d03646" {
			t.Errorf("seed %d gives the id %s", seed, finding.ID)
		}
	}
}

func TestTwoCausesAreTwoFindings(t *testing.T) {
	result := run(t, campaignOf(Options{}, "tier", "note"), func(w *world, pace trial.Pace) {
		stale(w, pace)
		w.PutOnce("ConfigMap c", "data: {note: ?}", w.Spec("note"))
	})
	if len(result.Findings) != 2 {
		t.Errorf("got %s", trialtest.JSON(result.Findings))
	}
}

func TestWhatANewProcessDoesNotRepeatIsFlaky(t *testing.T) {
	result := run(t, campaignOf(Options{}, "tier"), func(w *world, pace trial.Pace) {
		if pace.NewProcess || w.Index == 0 {
			correct(w, pace)
		}
	})
	if len(result.Findings) > 0 || len(result.Flaky) == 0 || result.Flaky[0].Field != "spec.tier" {
		t.Errorf("got %s", trialtest.JSON(result))
	}
}

func TestALateFieldIsWaitedForOnceAndHidesNoOther(t *testing.T) {
	var waits atomic.Int32
	result := run(t, campaignOf(Options{}, "tier", "team"), func(w *world, _ trial.Pace) {
		if w.Step.Long {
			waits.Add(1)
		}
		if w.PutOnce("Service web", labels, w.Spec("tier"), w.Spec("team")); w.Step.Verb == trial.Prod {
			w.Sync("Service web", labels, w.Spec("tier"), w.Field("Service web", "metadata.labels.team"))
		}
	})
	got := map[check.Severity][]string{}
	for _, f := range result.Findings {
		got[f.Severity] = append(got[f.Severity], f.Fields...)
	}
	if !slices.Equal(got[check.Warning], []string{"spec.tier"}) || !slices.Equal(got[check.Error], []string{"spec.team"}) {
		t.Errorf("want spec.tier late and spec.team stale, got %v", got)
	}
	// The first suspicion is judged when shrunk, as it is, and again; then one that takes the value out.
	if waits.Load() > 4 {
		t.Errorf("%d long waits", waits.Load())
	}
}

func TestADenialThatOnlyANewProcessMeetsIsFound(t *testing.T) {
	for lucky := range int32(12) {
		var creates atomic.Int32
		result := run(t, campaignOf(Options{Checks: must(check.Named("rbac"))}, "tier", "team"), func(w *world, pace trial.Pace) {
			// After the calibration, one quick case happens to be the first of a process.
			if correct(w, pace); w.Index == 0 && (pace.NewProcess && w.Step.OwnRole || pace.Children > 0 && creates.Add(1) == lucky+1) {
				w.Record.Denials = []trial.Denial{{Request: trial.Request{Verb: "list", Resource: "pods", Code: 403, Error: "forbidden"}}}
			}
		})
		if creates.Load() > lucky && len(result.Findings) != 1 {
			t.Errorf("denied in create %d: %d findings", lucky, len(result.Findings))
		}
	}
}

func TestACheckWhoseCasesAreAllMootSaysSo(t *testing.T) {
	moot := *must(check.Named("update"))[0]
	moot.Judge = func(check.Lab, check.Experiment) check.Verdict { return check.Verdict{} }
	if result := run(t, campaignOf(Options{Checks: []*check.Check{&moot}}, "tier"), correct); len(result.Skipped) != 1 {
		t.Errorf("got %s", trialtest.JSON(result))
	}
}

func TestAFindingIsShrunk(t *testing.T) {
	result := run(t, campaignOf(Options{Checks: must(check.Named("panic"))}, "tier"), func(w *world, pace trial.Pace) {
		if correct(w, pace); w.Spec("tier") != nil {
			w.Log("panic: no such tier")
		}
	})
	if steps := onlyFinding(t, result).Steps; len(steps) != 1 || !strings.HasPrefix(steps[0], "create the sample, but set spec.tier") {
		t.Errorf("a create is enough, got %q", steps)
	}
}

func TestAChildThatComesOnlyAfterProdsIsTestedToo(t *testing.T) {
	result := run(t, campaignOf(Options{}, "tier"), func(w *world, pace trial.Pace) {
		if w.Put("ConfigMap first", ""); w.Step.Verb == trial.Prod || pace.Prods > 0 {
			stale(w, pace)
		}
	})
	if finding := onlyFinding(t, result); finding.Objects[0].Path != "metadata.labels.tier" {
		t.Errorf("got %+v", finding)
	}
}

func TestCoverage(t *testing.T) {
	options := Options{Cases: cases.Options{Focus: []string{"spec.tier", "spec.note", "spec.fixed", "spec.quorum"}}}
	result := run(t, campaignOf(options, "tier", "note", "fixed", "quorum", "other"), func(w *world, _ trial.Pace) {
		switch {
		case w.Spec("fixed") != nil:
			w.Record.End, w.Record.Reason = trial.Rejected, "not allowed"
		case w.Index > 0 && w.Spec("quorum") != w.Field("ConfigMap c", "data.quorum"):
			if w.Step.Verb == trial.Apply {
				w.Record.Dials = []string{"shop-client:2181"}
			}
		default:
			w.Put("ConfigMap c", "data: {tier: ?, quorum: ?}", w.Spec("tier"), w.Spec("quorum"))
		}
	})
	for _, want := range []Coverage{
		{"Store", "spec.tier", Effect, "", ""},
		{"Store", "spec.note", NoEffect, "", ""},
		{"Store", "spec.fixed", Refused, "not allowed", ""},
		{"Store", "spec.quorum", Inconclusive, "the operator first needs an answer from shop-client:2181", "shop-client:2181"},
		{"Store", "spec.other", Untried, "outside --focus", ""},
	} {
		if !slices.Contains(result.Coverage, want) {
			t.Errorf("no %v in %v", want, result.Coverage)
		}
	}
	if len(result.Findings) > 0 || result.Refused == 0 || result.Cases != result.Tallies["update"].Judged+result.Refused+result.Inconclusive {
		t.Errorf("got %s", trialtest.JSON(result))
	}
}

func TestARunThatStopsEarlySaysWhy(t *testing.T) {
	result := run(t, campaignOf(Options{Budget: time.Nanosecond}, "tier"), stale)
	if result.Cases > 0 || !slices.Contains(result.Coverage, Coverage{"Store", "spec.tier", Untried, "the budget ran out", ""}) {
		t.Errorf("past the deadline, got %s", trialtest.JSON(result))
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	result = must(campaignOf(Options{}, "tier").Run(ctx, script(func(w *world, pace trial.Pace) {
		if stale(w, pace); w.Spec("tier") != nil {
			interrupt()
		}
	}), unobserved{}))
	if !result.Interrupted || result.Stopped == "" || len(result.Findings)+len(result.Flaky) > 0 {
		t.Errorf("after an interrupt, got %s", trialtest.JSON(result))
	}
}

func TestASampleThatCannotBeTested(t *testing.T) {
	for want, s := range map[string]script{
		"rejects the sample: no": func(w *world, _ trial.Pace) { w.Record.End, w.Record.Reason = trial.Rejected, "no" },
		"never comes to rest":    func(w *world, _ trial.Pace) { w.Record.End = trial.Restless },
		"changes nothing":        func(*world, trial.Pace) {},
		"log:\n    bad (secret)": func(w *world, _ trial.Pace) { w.Log("bad from-the-sample") },
	} {
		if _, err := campaignOf(Options{}, "tier").Run(t.Context(), s, unobserved{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSecretsAreMaskedEverywhere(t *testing.T) {
	const password = "made-by-the-operator"
	result := run(t, campaignOf(Options{Checks: must(check.Named("update", "panic"))}, "tier", "team", "note", "fixed"), func(w *world, _ trial.Pace) {
		w.PutOnce("Secret login", "data: {password: ?, pin: ?}", []byte(password), fmt.Append(nil, "pin-", w.Spec("tier") != nil))
		w.PutOnce("ConfigMap c", "data: {url: ?}", fmt.Sprint(password, "@", w.Spec("team")))
		if w.Spec("note") != nil {
			w.Log("panic: " + password + " is not from-the-sample")
		} else if w.Spec("fixed") != nil {
			w.Record.End, w.Record.Reason = trial.Rejected, "not with "+password
		}
	})
	text := string(trialtest.JSON(result))
	for _, secret := range []string{password, "from-the-sample", "pin-"} {
		if strings.Contains(text, secret) {
			t.Errorf("%s shows in %s", secret, text)
		}
	}
	if len(result.Findings) != 3 || !strings.Contains(text, "not with (secret)") {
		t.Errorf("want the Secret, the ConfigMap, the panic and the refusal, got %s", text)
	}
}

func TestAReplayAsksTheOtherEditsOfAFieldThatItsPlanLacks(t *testing.T) {
	onlyAdds := func(w *world, _ trial.Pace) {
		if w.Own("Store shop", "Service web", ""); w.Spec("tier") != nil {
			w.Own("Store shop", "Service web", "spec: {externalName: ?}", w.Spec("tier"))
		}
		w.Record.Dials = []string{"web:80"}
	}
	original := onlyFinding(t, run(t, campaignOf(Options{}, "tier"), onlyAdds))
	c := campaignOf(Options{}, "tier")
	c.subjects[0].Plan.Edits, c.subjects[0].Controls = nil, nil
	all, err := c.Replay(t.Context(), script(onlyAdds), c.options.Checks[0], original.Sample, original.Experiment, 1)
	if err != nil || all[0].Finding == nil {
		t.Errorf("got %+v and %v", all, err)
	}
}

func TestReplay(t *testing.T) {
	original := onlyFinding(t, run(t, campaignOf(Options{}, "tier"), stale))
	replay := func(s script) (*Finding, error) {
		all, err := campaignOf(Options{}, "tier").Replay(t.Context(), s, must(check.Named("update"))[0], original.Sample, original.Experiment, 2)
		if err != nil {
			return nil, err
		}
		return all[0].Finding, nil
	}
	if finding, err := replay(stale); finding == nil || finding.ID != original.ID {
		t.Errorf("with the bug, got %+v and %v", finding, err)
	}
	if finding, err := replay(correct); finding != nil || err != nil {
		t.Errorf("with the fix, got %+v and %v", finding, err)
	}
	if _, err := replay(func(w *world, pace trial.Pace) {
		if stale(w, pace); w.Spec("tier") != nil {
			w.Record.End = trial.Restless
		}
	}); err == nil {
		t.Error("a replay that cannot tell must not pass")
	}
	asksNothing := &check.Check{Name: "restart", Judge: func(check.Lab, check.Experiment) check.Verdict { return check.Verdict{Outcome: check.Moot} }}
	if _, err := campaignOf(Options{}, "tier").Replay(t.Context(), script(correct), asksNothing, original.Sample, original.Experiment, 1); err == nil {
		t.Error("a replay whose steps no longer apply must not pass")
	}
}

// blockedCheck is blocked in a quick lab, and gives this verdict in a patient one.
func blockedCheck(patient func() check.Verdict) []*check.Check {
	chk := *must(check.Named("update"))[0]
	chk.Judge = func(lab check.Lab, _ check.Experiment) check.Verdict {
		if lab.Patient != nil {
			return patient()
		}
		return check.Verdict{Outcome: check.Blocked}
	}
	return []*check.Check{&chk}
}

func TestWhatOnlyHasteBlocksIsJudged(t *testing.T) {
	checks := blockedCheck(func() check.Verdict {
		return check.Verdict{Outcome: check.Suspect, Suspicion: &check.Suspicion{Cause: "stale", Severity: check.Error}}
	})
	if result := run(t, campaignOf(Options{Checks: checks}, strings.Split("abcdefghij", "")...), correct); len(result.Findings) != 1 || result.Inconclusive > 0 {
		t.Errorf("got %s", trialtest.JSON(result))
	}
}

func TestBeingBlockedIsDoubtedOnlySoOften(t *testing.T) {
	var doubts atomic.Int32
	checks := blockedCheck(func() check.Verdict {
		doubts.Add(1)
		return check.Verdict{Outcome: check.Blocked}
	})
	result := run(t, campaignOf(Options{Checks: checks}, strings.Split("abcdefghij", "")...), correct)
	if most := mostDoubtsInVain[check.Blocked]; int(doubts.Load()) != most || result.Inconclusive <= most {
		t.Errorf("%d of %d blocked cases were doubted", doubts.Load(), result.Inconclusive)
	}
}

func TestHarmToANeighbourThatComesSlowlyIsFound(t *testing.T) {
	result := run(t, campaignOf(Options{Checks: must(check.Named("isolation"))}, "tier"), func(w *world, pace trial.Pace) {
		for _, store := range w.All("Store") {
			w.Own(store, fmt.Sprintf("Service %.40s-web", strings.TrimPrefix(store, "Store ")), labels, "a", "b")
		}
		if w.Step.Verb == trial.Delete && pace.Quiet >= leastPatience {
			w.Remove("Service bystander-web")
		}
	})
	if f := onlyFinding(t, result); !strings.Contains(f.Message, "deletes a Service") {
		t.Errorf("got %s", f.Message)
	}
}

func TestACrashOverANeighbourIsFound(t *testing.T) {
	result := run(t, campaignOf(Options{Checks: must(check.Named("isolation", "panic"))}, "tier"), func(w *world, _ trial.Pace) {
		for _, store := range w.All("Store") {
			w.Own(store, fmt.Sprintf("Service %.40s-web", strings.TrimPrefix(store, "Store ")), labels, "a", "b")
		}
		if w.Get("Store bystander") != nil {
			w.Record.End, w.Record.Reason = trial.Crashed, "exit status 2"
		}
	})
	if f := onlyFinding(t, result); f.Check != "panic" {
		t.Errorf("got %s", f.Message)
	}
}

func TestAFindingKeepsTheIDsThatItsPartsHad(t *testing.T) {
	causing := func(suspicion func(field string) check.Suspicion) []*Finding {
		chk := *must(check.Named("update"))[0]
		chk.Judge = func(_ check.Lab, e check.Experiment) check.Verdict {
			return check.Verdict{Outcome: check.Suspect, Suspicion: new(suspicion(e.Field))}
		}
		return run(t, campaignOf(Options{Checks: []*check.Check{&chk}}, "tier", "team"), correct).Findings
	}
	var former []string
	for _, f := range causing(func(field string) check.Suspicion { return check.Suspicion{Cause: "stale " + field} }) {
		former = append(former, f.ID)
	}
	slices.Sort(former)
	joined := causing(func(field string) check.Suspicion {
		return check.Suspicion{Cause: "stale", FormerCause: "stale " + field}
	})
	if len(former) < 2 || len(joined) != 1 || !slices.Equal(joined[0].FormerIDs, former) {
		t.Errorf("got %s, want one finding with %v", trialtest.JSON(joined), former)
	}
}
