package check

import (
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

// losing is the lab with the nth recording that it is asked for lost. It reports whether there was one.
func losing(lab Lab, nth int) (Lab, *bool) {
	record, asked, lost := lab.Quick, 0, false
	lab.Quick = func(all ...trial.Case) []*trial.Recording {
		recordings := record(all...)
		for i := range recordings {
			if asked++; asked == nth {
				recordings[i], lost = &trial.Recording{Broken: "the worker died", Lost: true}, true
			}
		}
		return recordings
	}
	lab.Patient = lab.Quick
	return lab, &lost
}

func TestNoVerdictRestsOnALostRecording(t *testing.T) {
	leaves := func(w *world) { w.PutOnce("ConfigMap shared", "data: {image: ?}", w.Spec("image")) }
	lab, tried := wholeLab(both(serves, runs("Deployment app"), leaves), imageEdit), 0
	for _, c := range All() {
		experiments, _ := c.Plan(lab)
		for _, e := range experiments {
			for nth := 1; ; nth++ {
				lossy, lost := losing(lab, nth)
				verdict := c.Decide(lossy, e)
				if !*lost {
					break
				}
				if tried++; verdict.Outcome != Inconclusive || !verdict.Lost {
					t.Errorf("%s %s, with recording %d lost: %+v", c.Name, e.Aspect, nth, verdict)
				}
			}
		}
	}
	if tried < 50 {
		t.Errorf("only %d recordings were lost", tried)
	}
}

func TestABrokenControlDoesNotMakeASharedChildALeak(t *testing.T) {
	lab := wholeLab(both(serves, func(w *world) { w.PutOnce("ConfigMap shared", "") }))
	experiments, _ := deletion.Plan(lab)
	expect(t, deletion.Decide(lab, experiments[0]), "pass")
	lab.Quick = func(all ...trial.Case) []*trial.Recording {
		return []*trial.Recording{{Broken: "the operator stopped answering"}, {Broken: "the operator stopped answering"}}
	}
	expect(t, deletion.Decide(lab, experiments[0]), "inconclusive: stopped answering")
}

func TestAPlanDoesNotCallAFieldAbsentForALostRecording(t *testing.T) {
	lab, _ := losing(wholeLab(runs("Deployment app"), imageEdit), 1)
	if _, why := rollback.Experiments(lab); !strings.Contains(why, "the worker died") {
		t.Errorf("got %q", why)
	}
}

func TestRollbackFindsItsFieldThoughTheEditEndedTooSoon(t *testing.T) {
	slow := when(func(w *world) bool { return w.Index != 1 }, runs("Deployment app"))
	if experiments, why := rollback.Plan(wholeLab(slow, imageEdit)); len(experiments) == 0 {
		t.Errorf("got %q", why)
	}
}

func TestAnEditBetweenTwoTimesOrUIDsIsJudged(t *testing.T) {
	for name, values := range map[string][2]string{
		"time": {"2031-04-17T08:30:00Z", "2031-05-19T09:45:00Z"},
		"UID":  {"3f2b8c1e-5d4a-4b6f-9a70-1c2d3e4f5a61", "3f2b8c1e-5d4a-4b6f-9a70-1c2d3e4f5a62"},
	} {
		t.Run(name, func(t *testing.T) {
			edit := editOf("spec.at", "at: '"+values[0]+"'", "at: '"+values[1]+"'")
			// Its own stamp differs from step to step, and stays noise.
			write := func(put func(*world, string, string, ...any)) operator {
				return func(w *world) {
					at := strings.Replace(w.Spec("at").(string), "T", " ", 1)
					put(w, "ConfigMap c", "data: {note: ?}", "at "+at+", written 2026-01-01T00:00:0"+string(trialtest.JSON(w.Index))+"Z")
				}
			}
			stale := update.Decide(labOf(write((*world).PutOnce), edit.Before), editExperiment(edit))
			expect(t, stale, "error: got at "+strings.Replace(values[0], "T", " ", 1))
			correct := update.Decide(labOf(write((*world).Put), edit.Before), editExperiment(edit))
			if expect(t, correct, "pass"); !correct.Effect {
				t.Error("the field has no effect")
			}
		})
	}
}
