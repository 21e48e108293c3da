package intercept

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

func TestOnlyWhatIsNewKeepsAStepGoing(t *testing.T) {
	for status, want := range map[string]Activity{
		`{"seen": "2026-01-01T10:00:%02dZ"}`: {Progress: 1, Writes: 1, Changes: 1},
		`{"seen": 17000000%02d}`:             {Progress: 1, Writes: 1, Changes: 1},
		`{"beats": %d}`:                      {Progress: 1 + maxTicks, Writes: 1 + maxTicks, Changes: 1},
		`{"phase": "step-%c"}`:               {Progress: 10, Writes: 10, Changes: 10},
	} {
		var p progress
		p.reset()
		for i := range 10 {
			n := 10 + i
			if want.Changes > 1 {
				n = 'a' + i
			}
			p.version(trace.Version{Writer: trace.Operator, Status: true, Object: fmt.Appendf(nil, status, n)})
		}
		if want.News = want.Writes; p.Activity != want {
			t.Errorf("%s: %+v, want %+v", status, p.Activity, want)
		}
	}
}

func TestAStatusThatGoesBackAndForthIsNoNews(t *testing.T) {
	var p progress
	p.reset()
	for i := range 10 {
		p.version(trace.Version{Writer: trace.Operator, Status: true, Object: fmt.Appendf(nil, `{"ready": %t}`, i%2 == 0)})
	}
	if p.Writes != 10 || p.News != 2 {
		t.Errorf("%+v", p.Activity)
	}
}

func TestARetryIsALoopUntilSomethingChanges(t *testing.T) {
	var p progress
	p.reset()
	for range 5 {
		p.request(trace.Request{Verb: "update", Resource: "services", Name: "a"})
	}
	if want := (Activity{Progress: maxRepeats, Requests: 5, Looping: true}); p.Activity != want {
		t.Errorf("%+v, want %+v", p.Activity, want)
	}
	if p.version(trace.Version{Writer: trace.Node}); p.Looping {
		t.Error("it still loops after a change")
	}
}

func TestALoopIsEndlessIfItKeepsAControllerAtWork(t *testing.T) {
	own, another := scenario.Ref{Name: "own"}, scenario.Ref{Name: "another"}
	for name, test := range map[string]struct {
		writes int
		// actedOn is what a controller writes after each of them, if anything.
		actedOn           scenario.Ref
		isStatus, endless bool
	}{
		"a template that never stops changing": {writes: maxWrites + maxRounds, actedOn: own, endless: true},
		"a long rollout":                       {writes: maxWrites, actedOn: own},
		"a status that counts many pods":       {writes: 1000, isStatus: true, actedOn: own},
		"an inventory of many workloads":       {writes: 1000, actedOn: another},
		"a ConfigMap that no one reads":        {writes: 1000},
	} {
		var p progress
		p.reset()
		for i := range test.writes {
			p.version(trace.Version{Ref: own, Writer: trace.Operator, Status: test.isStatus, Object: fmt.Appendf(nil, `{"n": %d}`, i)})
			if test.actedOn != (scenario.Ref{}) {
				p.version(trace.Version{Ref: test.actedOn, Writer: trace.Node})
			}
		}
		if p.Endless != test.endless {
			t.Errorf("%s: endless is %t", name, p.Endless)
		}
	}
}

func TestANewInformerIsGivenTimeToSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture()
		syncsAfter := func(path string) bool {
			time.Sleep(cacheSyncPoll)
			f.send(operator, http.MethodGet, path, "")
			return f.Activity().Syncing
		}
		const services = "/api/v1/services?watch=true"
		if syncsAfter(web) || !syncsAfter(services) || syncsAfter(web) {
			t.Error("only a watch starts an informer, which soon syncs")
		}
		for range 5 {
			syncsAfter(services)
		}
		if syncsAfter(services) {
			t.Error("a client that keeps reconnecting would never let a step end")
		}
		if f.ForgetWatches(); !syncsAfter(services) {
			t.Error("a new process starts it again")
		}
	})
}
