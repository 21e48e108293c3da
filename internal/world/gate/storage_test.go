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
		versions, _ := g.Record()
		if !versions[0].Created || versions[1].Created || versions[2].Created {
			t.Errorf("reported in the order %v: %+v", order, versions)
		}
		if live := g.Since(0)[0]; live.Maker != trial.Operator || live.Writer != trial.Server {
			t.Errorf("reported in the order %v, %s made it and %s wrote last", order, live.Maker, live.Writer)
		}
	}
}
