package intercept

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
)

func (f *fixture) arm(faultType scenario.FaultType, nth int) {
	f.Arm(scenario.Fault{Type: faultType, Verb: "update", Resource: "services", Name: "web", Nth: nth}, func() { f.kills++ })
}

func TestAFaultIsInjectedOnce(t *testing.T) {
	for faultType, want := range map[scenario.FaultType]string{
		scenario.Kill:      "[200 504 200], 3 served, 1 killed, injected true",
		scenario.Stop:      "[200 504 200], 3 served, 1 killed, injected true",
		scenario.LostReply: "[200 504 200], 3 served, 0 killed, injected true",
		scenario.Conflict:  "[200 409 200], 2 served, 0 killed, injected true",
		scenario.Failure:   "[200 500 200], 2 served, 0 killed, injected true",
		"":                 "[200 200 200], 3 served, 0 killed, injected false",
	} {
		f := newFixture()
		f.arm(faultType, 2)
		var codes []int
		for range 3 {
			w := f.send(operator, http.MethodPut, web, "its reply")
			if codes = append(codes, w.Code); strings.Contains(w.Body.String(), "its reply") != (w.Code == http.StatusOK) {
				t.Errorf("%s: %d comes with %s", faultType, w.Code, w.Body)
			}
			if request := f.Take().Requests[0]; request.Code != w.Code || request.Changed != (w.Code == http.StatusOK || w.Code == http.StatusGatewayTimeout) {
				t.Errorf("%s: %d is recorded as %+v", faultType, w.Code, request)
			}
		}
		if got := fmt.Sprintf("%v, %d served, %d killed, injected %v", codes, f.served, f.kills, f.Disarm()); got != want {
			t.Errorf("%s: got %s, want %s", cmp.Or(faultType, "control"), got, want)
		}
	}
}

func TestAKillWaitsForItsOwnWrite(t *testing.T) {
	f := newFixture()
	f.arm(scenario.Kill, 1)
	for _, other := range [][4]string{
		{admin, http.MethodPut, web, "another client"},
		{operator, http.MethodPut, web, "same"},
		{operator, http.MethodPut, web + "?dryRun=All", "a dry run"},
		{operator, http.MethodPut, web + "/status", "a subresource"},
		{operator, http.MethodPut, web + "2", "another name"},
		{operator, http.MethodPatch, web, "another verb"},
	} {
		if w := f.send(other[0], other[1], other[2], other[3]); w.Code != http.StatusOK || w.Body.String() != other[3] || f.kills > 0 {
			t.Errorf("%v gets %d %s", other, w.Code, w.Body)
		}
	}
	if f.send(operator, http.MethodPut, web, "new"); f.kills != 1 {
		t.Errorf("%d kills after its own write", f.kills)
	}
}

func TestADisarmedFaultIsGone(t *testing.T) {
	f := newFixture()
	f.arm(scenario.Failure, 1)
	if injected, w := f.Disarm(), f.send(operator, http.MethodPut, web, "new"); injected || w.Code != http.StatusOK {
		t.Errorf("injected is %v, and the write gets %d", injected, w.Code)
	}
}
