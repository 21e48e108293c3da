package check

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/trial"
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
	experiments := panics.Review(wholeLab(serves), seenIn(on(trial.Tamper, crashes), steps))
	if len(experiments) != 1 {
		t.Fatalf("want one crash to follow up, got %v", experiments)
	}
	expect(t, panics.Judge(wholeLab(on(trial.Prod, crashes)), experiments[0]), "error: no tag")
}
