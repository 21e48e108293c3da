package panics_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/drift"
	"github.com/seatrial/seatrial/internal/checks/panics"
	"github.com/seatrial/seatrial/internal/checks/rollback"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

var onGold = Has("tier", "gold")

func TestPanic(t *testing.T) {
	s := checktest.Of(panics.Check)
	s.Test(t, "the word alone", All(Serves, Logs("level=info msg=\"recovery from panics is on\"\nerror: panic button not found")), "passed")
	s.Test(t, "a rejected input", All(Serves, When(onGold, Ends(trace.Rejected, "no gold"))), "refused", "no gold")
	s.Test(t, "an exit", All(Serves, When(onGold, Ends(trace.Crashed, "exit status 1"))), "error: exit status #", "The operator crashes: exit status 1")
	s.Test(t, "a fatal error", All(Serves, When(onGold, Logs("fatal error: concurrent map writes"))), "error: concurrent map writes", "fields: [spec.tier]")
	s.Test(t, "in a webhook", All(Serves, When(onGold, Logs("http: panic serving 127.0.0.1:40312: no defaults"))), "error: no defaults")
	s.Test(t, "on a delete", All(Serves, On(scenario.Delete, Logs("panic: no backup"))), "error: no backup", "when the resource is deleted: no backup")
	s.Test(t, "on the sample, which blames no field", All(Serves, Logs("panic: always")), "error: always", "fields: []")

	const stack = "panic: bad version\nexample.org/semver.MustParse()\n\t/mod/example.org/semver@v1.2.0/v.go:9\nexample.com/op/controllers.imageOf()\n\t/src/controllers/image.go:12"
	s.Test(t, "in a dependency", All(Serves, When(onGold, Logs(stack))), "error: example.org/semver.MustParse bad version",
		"panics in controllers.imageOf", "/src/controllers/image.go:12", finding.ID("panic", "Store.example.com", check.Error, "example.org/semver.MustParse bad version"))
}

func TestACrashThatOnlyAnotherCheckMeets(t *testing.T) {
	s := checktest.Of(panics.Check, checktest.ImageEdit)
	s.Also = []*check.Check{rollback.Check}
	isBad := func(c *Cluster) bool { return strings.Contains(fmt.Sprint(c.Spec("image")), scenario.Unobtainable) }
	s.Test(t, "an edit that only rollback makes", All(Runs("Deployment app"), When(isBad, Logs("panic: no such image"))), "error: no such image")

	s.Also = []*check.Check{drift.Check}
	s.Test(t, "an edit by hand", All(Serves, On(scenario.Tamper, Logs("panic: the child is gone"))), "error: the child is gone; inconclusive")

	// In screening a retry brings the reconcile that crashes, and in a new process only a trigger does.
	s.Spoil = func(order protocol.Order, t *trace.Trace) {
		if i := slices.IndexFunc(order.Scenario, func(step scenario.Step) bool { return step.Verb == scenario.Tamper }); i >= 0 {
			if order.Pace.NewProcess {
				i++
			}
			if i < len(t.Steps) {
				t.Steps[i].Log = []string{"panic: no tag"}
			}
		}
	}
	s.Test(t, "one that a retry brought", Serves, "error: no tag; inconclusive")
}

func TestACrashThatNoCaseRepeats(t *testing.T) {
	for _, test := range []struct {
		name, status string
		times        int
		whenOld      bool
		isRejected   bool
		want, says   string
	}{
		{"once", "exit status 1", 1, false, false, "flaky", ""},
		{"twice", "exit status 1", 2, false, false, "error: exit status #", "crashes again and again"},
		{"once, and in a process of that age", "exit status 1", 1, true, false, "error: exit status #", "once it has run for 6 s"},
		{"killed from outside", "signal: killed", 2, false, false, "flaky", ""},
		{"twice, in a case that is then rejected", "exit status 1", 2, false, true, "error: exit status #; refused", "crashes again and again"},
	} {
		s := checktest.Of(panics.Check, checktest.TierEdit, checktest.Edit("spec.note", "tier: silver", "tier: silver, note: x"))
		s.Spoil = func(order protocol.Order, t *trace.Trace) {
			steps := order.Scenario
			strikes := !order.Pace.NewProcess && len(steps) == 2 && steps[1].Verb == scenario.Apply &&
				(test.times > 1 || reflect.DeepEqual(steps.LastResource(), checktest.TierEdit.After))
			if last := &t.Steps[len(t.Steps)-1]; strikes || test.whenOld && steps[0].UptimeSeconds >= 6 {
				last.End, last.Reason, last.Uptime = trace.Crashed, test.status, 5500*time.Millisecond
			} else if test.isRejected && len(steps.Resources()) > 1 {
				last.End = trace.Rejected
			}
		}
		s.Test(t, test.name, Serves, test.want, test.says)
	}
}

func TestAHangIsToldFromAWait(t *testing.T) {
	withGold := func(order protocol.Order) bool { return bytes.Contains(tracetest.JSON(order.Scenario), []byte("gold")) }
	awaits := func(order protocol.Order) bool { return order.Scenario[len(order.Scenario)-1].AwaitAnswer }
	atLast := func(part Operator) Operator { return All(Serves, On(scenario.Wait, part)) }
	for _, test := range []struct {
		name       string
		operator   Operator
		hangs      func(protocol.Order) bool
		want, says string
	}{
		{"a deadlock", Serves, withGold, "error: hangs; inconclusive", "fields: [spec.tier]"},
		{"an endless loop", All(Serves, When(onGold, Ends(trace.Unsettled, ""))), withGold, "error: hangs; inconclusive", "The operator hangs"},
		{"a sleep that ends", Serves, func(o protocol.Order) bool { return withGold(o) && !o.Pace.NewProcess }, "flaky", ""},
		{"it serves each name once", Serves, func(o protocol.Order) bool { return withGold(o) || awaits(o) }, "flaky; inconclusive", "in any case"},
		{"it retries a dial", atLast(Dials), withGold, "flaky; inconclusive", "its application"},
		{"it polls", atLast(Says("phase: Waiting")), withGold, "flaky; inconclusive", "waits inside a reconcile"},
		{"it waits for a pod", atLast(Syncs("Pod web", "status: {phase: Pending}")), withGold, "flaky; inconclusive", "for a pod"},
	} {
		s := checktest.Of(panics.Check)
		s.Spoil = func(order protocol.Order, t *trace.Trace) {
			if test.hangs(order) {
				t.Broken, t.Hung = "the operator stopped answering", true
			}
		}
		s.Test(t, test.name, test.operator, test.want, test.says)
	}
}
