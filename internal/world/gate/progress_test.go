package gate

import (
	"fmt"
	"testing"

	"github.com/seatrial/seatrial/internal/trial"
)

func TestOnlyWhatIsNewKeepsAStepGoing(t *testing.T) {
	for status, want := range map[string]Activity{
		`{"seen": "2026-01-01T10:00:%02dZ"}`: {News: 1, Writes: 1, Changes: 1},
		`{"seen": 17000000%02d}`:             {News: 1, Writes: 1, Changes: 1},
		`{"beats": %d}`:                      {News: 1 + freshTicks, Writes: 1 + freshTicks, Changes: 1},
		`{"phase": "step-%c"}`:               {News: 10, Writes: 10, Changes: 10},
	} {
		var p progress
		p.reset()
		for i := range 10 {
			n := 10 + i
			if want.Changes > 1 {
				n = 'a' + i
			}
			p.version(trial.Version{Writer: trial.Operator, Status: true, Object: fmt.Appendf(nil, status, n)})
		}
		if p.Activity != want {
			t.Errorf("%s: %+v, want %+v", status, p.Activity, want)
		}
	}
}

func TestARetryIsALoopUntilSomethingChanges(t *testing.T) {
	var p progress
	p.reset()
	for range 5 {
		p.request(trial.Request{Verb: "update", Resource: "services", Name: "a"})
	}
	if want := (Activity{News: freshRepeats, Requests: 5, Looping: true}); p.Activity != want {
		t.Errorf("%+v, want %+v", p.Activity, want)
	}
	if p.version(trial.Version{Writer: trial.Node}); p.Looping {
		t.Error("it still loops after a change")
	}
}
