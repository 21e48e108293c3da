package intercept

import (
	"testing"

	"github.com/seatrial/seatrial/internal/trace"
)

func TestTheCreatorIsWhoWroteFirstNotWhoReportedFirst(t *testing.T) {
	all := []revision{
		{trace.Version{UID: "a", Writer: trace.Operator}, 1},
		{trace.Version{UID: "a", Writer: trace.Node}, 2},
		{trace.Version{UID: "a", Writer: trace.Server}, 3},
	}
	for _, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		ic := New()
		ic.Begin()
		for _, i := range order {
			ic.recordVersion(nil, "key", all[i])
		}
		versions := ic.Take().Versions
		if !versions[0].Created || versions[1].Created || versions[2].Created {
			t.Errorf("reported in the order %v: %+v", order, versions)
		}
		if live := ic.Since(0)[0]; live.Creator != trace.Operator || live.Writer != trace.Server {
			t.Errorf("reported in the order %v, %s made it and %s wrote last", order, live.Creator, live.Writer)
		}
	}
}

func TestAnUpdateThatIsReportedAfterTheDeletionRevivesNothing(t *testing.T) {
	ic := New()
	ic.Begin()
	for _, r := range []revision{{trace.Version{UID: "a"}, 1}, {trace.Version{UID: "a", Deleted: true}, 3}, {trace.Version{UID: "a"}, 2}} {
		ic.recordVersion(nil, "key", r)
	}
	if versions := ic.Take().Versions; len(ic.Since(0)) > 0 || versions[1].Created || !versions[2].Deleted {
		t.Errorf("got %+v, and %d objects exist", versions, len(ic.Since(0)))
	}
}

func TestAWriteBetweenTwoStepsIsInTheSecond(t *testing.T) {
	ic := New()
	ic.Begin()
	ic.recordVersion(nil, "early", revision{trace.Version{UID: "early"}, 1})
	first := ic.Take()
	ic.recordVersion(nil, "late", revision{trace.Version{UID: "late"}, 2})
	ic.recordRequest(&call{client: trace.Operator}, trace.Request{Verb: "create"})
	ic.Continue()
	if second := ic.Take(); len(first.Versions) != 1 || len(second.Versions) != 1 || second.Versions[0].UID != "late" || len(second.Requests) != 1 {
		t.Errorf("the steps have %+v and %+v", first, second)
	}
}
