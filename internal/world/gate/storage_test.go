package gate

import (
	"testing"

	"github.com/seatrial/seatrial/internal/trial"
)

func TestTheMakerIsWhoWroteFirstNotWhoReportedFirst(t *testing.T) {
	all := []revision{
		{trial.Version{UID: "a", Writer: trial.Operator}, 1},
		{trial.Version{UID: "a", Writer: trial.Node}, 2},
		{trial.Version{UID: "a", Writer: trial.Server}, 3},
	}
	for _, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		g := New()
		g.Begin()
		for _, i := range order {
			g.note(nil, "key", all[i])
		}
		versions := g.Take().Versions
		if !versions[0].Created || versions[1].Created || versions[2].Created {
			t.Errorf("reported in the order %v: %+v", order, versions)
		}
		if live := g.Since(0)[0]; live.Maker != trial.Operator || live.Writer != trial.Server {
			t.Errorf("reported in the order %v, %s made it and %s wrote last", order, live.Maker, live.Writer)
		}
	}
}

func TestAWriteBetweenTwoStepsIsInTheSecond(t *testing.T) {
	g := New()
	g.Begin()
	g.note(nil, "early", revision{trial.Version{UID: "early"}, 1})
	first := g.Take()
	g.note(nil, "late", revision{trial.Version{UID: "late"}, 2})
	g.noteRequest(trial.Request{Verb: "create"})
	g.Continue()
	if second := g.Take(); len(first.Versions) != 1 || len(second.Versions) != 1 || second.Versions[0].UID != "late" || len(second.Requests) != 1 {
		t.Errorf("the steps have %+v and %+v", first, second)
	}
}
