package update_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/update"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

const staleLabel = "error: Service metadata.labels"

var isGold = Has("tier", "gold")

func isFresh(c *Cluster) bool { return isGold(c) && !Edited(c) }

func TestUpdate(t *testing.T) {
	s := checktest.Of(update.Check)
	s.Test(t, "correct", Follows, "passed")
	s.Test(t, "stale", Stale, staleLabel, "Service web metadata.labels.tier: want gold, got silver", "update-f9d03646")
	s.Test(t, "a child is left", func(c *Cluster) { c.Put(fmt.Sprint("Service ", c.Spec("tier")), "") },
		"error: Service left", "Service silver : want <nil>, got (exists)")
	s.Test(t, "a child is absent", All(Stale, When(isFresh, Syncs("ConfigMap extra", ""))), "error: ConfigMap absent", "The ConfigMap is made on create")
	s.Test(t, "late", All(Stale, On(scenario.Reconcile, Follows)), "warning: late", "only when something else causes a reconcile")
	s.Test(t, "a random password", All(Follows, func(c *Cluster) { c.PutOnce("ConfigMap login", "data: {password: ?}", tracetest.Random()) }), "passed")
	s.Test(t, "a generated password stays", All(Follows, When(Not(isGold), Generates("Secret login"))), "passed")
	s.Test(t, "a key is never taken out", func(c *Cluster) {
		c.Sync("Service web", "metadata: {labels: {?: here}}", fmt.Sprint("is-gold-", isGold(c)))
	}, "error: keys stay", "though one that it adds arrives")

	s.Test(t, "refused by a webhook", All(Stale, When(IsEdit, Ends(trace.Rejected, "tier is immutable"))), "refused", "tier is immutable")
	s.Test(t, "the webhook is down", All(Stale, When(IsEdit, Ends(trace.Rejected, "failed calling webhook"))), "inconclusive")
	s.Test(t, "it never converges", All(Stale, When(IsEdit, Ends(trace.Unsettled, ""))), "inconclusive", "never converged")
	s.Test(t, "a crash is for another check", All(Stale, When(IsEdit, Crashes)), "inconclusive", "crashed")
	s.Test(t, "no children at all", Says("phase: Done"), "inconclusive", "no children")
}

func TestAChangeThatCannotBeUndone(t *testing.T) {
	const size = "spec: {resources: {requests: {storage: ?}}}"
	// Both groups select both PVCs, and a PVC cannot shrink.
	growsBoth := func(when func(*Cluster) bool) Operator {
		return func(c *Cluster) {
			c.PutOnce("PersistentVolumeClaim a", size, c.Spec("a"))
			c.PutOnce("PersistentVolumeClaim b", size, c.Spec("b"))
			if when(c) {
				c.Sync("PersistentVolumeClaim a", size, c.Spec("a"))
				c.Sync("PersistentVolumeClaim b", size, c.Spec("a"))
				c.Invalid("PersistentVolumeClaim b", "spec.resources.requests.storage", "Forbidden: field can not be less than previous value")
				c.Warn("UpdateFail", "cannot update the PVC b")
			}
		}
	}
	const want, evidence = "error: persistentvolumeclaims rejected spec.resources.requests.storage", "(changed, and then rejected)"
	s := checktest.Of(update.Check, checktest.Edit("spec.a", "a: 1Gi, b: 1Gi", "a: 2Gi, b: 1Gi"))
	s.Test(t, "after an edit", growsBoth(Edited), want, evidence)
	s.Test(t, "for a fresh resource too", growsBoth(Has("a", "2Gi")), want, evidence)
}

func TestItComparesWithWhatIsStored(t *testing.T) {
	// The default of size depends on the tier at the time, and stays when that changes.
	defaulting := func(put func(*Cluster, string, string, ...any)) Operator {
		return func(c *Cluster) {
			if c.Spec("size") == nil {
				c.Put(Shop, "spec: {tier: ?, size: ?}", c.Spec("tier"), cmp.Or(c.Field("ConfigMap c", "data.size"), c.Spec("tier")))
			}
			put(c, "ConfigMap c", "data: {tier: ?, size: ?}", c.Spec("tier"), c.Spec("size"))
		}
	}
	s := checktest.Of(update.Check)
	s.Test(t, "correct", defaulting((*Cluster).Put), "passed")
	s.Test(t, "stale", defaulting((*Cluster).PutOnce), "error: ConfigMap data", "data.tier: want gold, got silver")
}

func TestOnlyWhatTheOperatorWritesIsAnEffect(t *testing.T) {
	for name, operator := range map[string]Operator{
		"a Service": Follows,
		"a bare pod, which gets another token volume each time": func(c *Cluster) {
			c.InjectsTokens = true
			c.Remove("Pod db")
			c.Put("Pod db", "spec: {hostname: ?}", c.Spec("tier"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := checktest.Of(update.Check, checktest.TierEdit, checktest.Edit("spec.note", "tier: silver", "tier: silver, note: x")).Run(t, operator)
			result.Expect(t, "passed")
			reach := map[string]finding.Reach{}
			for _, f := range result.Coverage {
				reach[f.Field] = f.Outcome
			}
			if reach["spec.tier"] != finding.Effect || reach["spec.note"] != finding.NoEffect {
				t.Errorf("the tier has an effect, and the note has none: %v", reach)
			}
		})
	}
}

func TestAnEditBetweenTwoTimesOrUIDsIsJudged(t *testing.T) {
	// The operator's own stamp differs from step to step, and stays noise.
	writes := func(put func(*Cluster, string, string, ...any)) Operator {
		return func(c *Cluster) {
			at := strings.Replace(c.Spec("at").(string), "T", " ", 1)
			put(c, "ConfigMap c", "data: {note: ?}", fmt.Sprintf("at %s, written 2026-01-01T00:00:%02dZ", at, c.Index))
		}
	}
	for name, values := range map[string][2]string{
		"time": {"2031-04-17T08:30:00Z", "2031-05-19T09:45:00Z"},
		"UID":  {"3f2b8c1e-5d4a-4b6f-9a70-1c2d3e4f5a61", "3f2b8c1e-5d4a-4b6f-9a70-1c2d3e4f5a62"},
	} {
		t.Run(name, func(t *testing.T) {
			s := checktest.Of(update.Check, checktest.Edit("spec.at", "at: '"+values[0]+"'", "at: '"+values[1]+"'"))
			s.Run(t, writes((*Cluster).PutOnce)).Expect(t, "error: ConfigMap data", "got at "+strings.Replace(values[0], "T", " ", 1))
			correct := s.Run(t, writes((*Cluster).Put))
			if correct.Expect(t, "passed"); !slices.ContainsFunc(correct.Coverage, func(f finding.Coverage) bool { return f.Outcome == finding.Effect }) {
				t.Error("the field has no effect")
			}
		})
	}
}
