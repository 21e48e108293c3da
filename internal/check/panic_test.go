package check

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

func TestPanicLogs(t *testing.T) {
	files, err := filepath.Glob("testdata/panics/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no logs: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			log, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			lab := labOf(func(w *world) { w.Log("starting\n" + string(log)) }, store(""))
			verdict := panics.Judge(lab, Experiment{Steps: Create(lab.Sample)})
			expect(t, verdict, "error: panics in controllers.(*StoreReconciler).sizeOf: ")
			if s := verdict.Suspicion; s == nil || !strings.HasSuffix(s.Message, "nil pointer dereference") || !slices.Contains(s.Log, "    /src/controllers/store.go:88") {
				t.Errorf("want the message alone, and the operator's own line: %+v", s)
			}
		})
	}
}

func TestPanic(t *testing.T) {
	logs := func(text string) operator { return func(w *world) { w.Log(text) } }
	isDelete := func(w *world) bool { return w.Step.Verb == trial.Delete }
	for want, op := range map[string]operator{
		"pass":             logs("level=info msg=\"recovery from panics is on\"\nerror: panic button not found"),
		"refused: no gold": staleAnd(isGold, ends(trial.Rejected, "no gold")),
		"error: The operator crashes: exit status 1":     staleAnd(isGold, ends(trial.Crashed, "exit status 1")),
		"error: concurrent map writes":                   staleAnd(isGold, logs("fatal error: concurrent map writes")),
		"error: : no defaults":                           staleAnd(isGold, logs("http: panic serving 127.0.0.1:40312: no defaults")),
		"error: when the resource is deleted: no backup": staleAnd(isDelete, logs("panic: no backup")),
	} {
		lab := labOf(op, store(""))
		expect(t, panics.Judge(lab, Experiment{Steps: lab.createAndDelete(store("tier: gold"))}), want)
	}
}

func TestThePlaceOfAPanicIsItsCause(t *testing.T) {
	cause := func(index, function string) string {
		log := []string{"panic: runtime error: index out of range [" + index + "]", function + "(0xc000" + index + ")", "\t/src/a.go:1 +0x1"}
		found, _ := panicIn(&trial.Recording{Steps: []trial.StepRecord{{Log: log}}})
		return found.cause()
	}
	if cause("1", "main.a") != cause("2", "main.a") || cause("1", "main.a") == cause("1", "main.b") {
		t.Error("the function must make a difference, and numbers none")
	}
}

func TestAPanicOnTheSampleBlamesNoField(t *testing.T) {
	judge := func(when func(*world) bool) *Suspicion {
		return panics.Judge(labOf(staleAnd(when, func(w *world) { w.Log("panic: x") }), tierEdit.Before), editExperiment(tierEdit)).Suspicion
	}
	if !judge(always).AnyField || judge(isGold).AnyField {
		t.Error("AnyField must be set just if the sample panics too")
	}
}

func TestACrashThatARetryBroughtIsConfirmedWithAProd(t *testing.T) {
	crashes := func(w *world) { w.Log("panic: no tag") }
	steps := trial.Case{apply(store("")), {Verb: trial.Tamper}}
	experiments := panics.Review(afterOutages(wholeLab(serves), on(trial.Tamper, crashes), steps), nil)
	if len(experiments) != 1 {
		t.Fatalf("want one crash to follow up, got %v", experiments)
	}
	expect(t, panics.Judge(wholeLab(on(trial.Prod, crashes)), experiments[0]), "error: no tag")
}

// afterOutages is the lab of a run in which another operator's crashes and hangs in these cases were seen.
func afterOutages(lab Lab, op operator, all ...trial.Case) Lab {
	for steps, recording := range seenIn(op, all...) {
		if outage, found := OutageIn(steps, recording); found {
			lab.Outages = append(lab.Outages, outage)
		}
	}
	return lab
}

func TestACrashThatNoCaseRepeats(t *testing.T) {
	exits := func(status string) operator {
		return func(w *world) {
			w.Record.End, w.Record.Reason, w.Record.Uptime = trial.Crashed, status, 5500*time.Millisecond
		}
	}
	whenOld := when(func(w *world) bool { return w.Step.UptimeSeconds >= 6 }, exits("exit status 1"))
	for _, test := range []struct {
		name, status string
		times        int
		again        operator
		want         string
	}{
		{"once", "exit status 1", 1, serves, "pass"},
		{"twice", "exit status 1", 2, serves, "error: crashes again and again"},
		{"once, and in a process of that age", "exit status 1", 1, whenOld, "error: once it has run for 6 s"},
		{"twice, in a case that is rejected", "exit status 1", 2, ends(trial.Rejected, "no"), "error: crashes again and again"},
		{"killed from outside", "signal: killed", 2, serves, "pass"},
	} {
		t.Run(test.name, func(t *testing.T) {
			lab := afterOutages(wholeLab(test.again), exits(test.status), slices.Repeat([]trial.Case{Create(store(""))}, test.times)...)
			expect(t, panics.Decide(lab, panics.Review(lab, nil)[0]), test.want)
		})
	}
}

func TestAHangIsToldFromAWait(t *testing.T) {
	const silent = "the operator stopped answering"
	onGold := func(c trial.Case) bool { return strings.Contains(string(trialtest.JSON(c)), "gold") }
	atLast := func(op operator) operator { return both(serves, on(trial.Wait, op)) }
	for _, test := range []struct {
		name     string
		operator operator
		hangs    func(trial.Case) bool
		want     string
	}{
		{"a deadlock", serves, onGold, "error: The operator hangs"},
		{"an endless loop", both(serves, when(isGold, ends(trial.Restless, ""))), onGold, "error: The operator hangs"},
		{"a sleep that ends", serves, func(trial.Case) bool { return false }, "pass"},
		{"it serves each name once", serves, func(trial.Case) bool { return true }, "inconclusive: in any case"},
		{"it retries a dial", atLast(func(w *world) { w.Record.Dials = []string{"web:80"} }), onGold, "inconclusive: its application"},
		{"it polls", atLast(func(w *world) { w.Status("phase: Waiting") }), onGold, "inconclusive: waits inside a reconcile"},
		{"it waits for a pod", atLast(func(w *world) { w.Put("Pod web", "status: {phase: Pending}") }), onGold, "inconclusive: for a pod"},
	} {
		t.Run(test.name, func(t *testing.T) {
			lab := wholeLab(test.operator)
			lab.Outages = []Outage{{Steps: editExperiment(tierEdit).Steps}}
			lab.Patient = func(all ...trial.Case) []*trial.Recording {
				recordings := lab.Quick(all...)
				for i, r := range recordings {
					if test.hangs(all[i]) {
						r.Broken, r.Hung = silent, true
					}
				}
				return recordings
			}
			e := panics.Review(lab, nil)[0]
			if expect(t, panics.Decide(lab, e), test.want); e.Field != "spec.tier" {
				t.Errorf("the hang is put down to %q", e.Field)
			}
		})
	}
}
