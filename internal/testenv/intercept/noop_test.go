package intercept

import (
	"context"
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
)

func TestANoopWriteIsServedOnceForEachRevision(t *testing.T) {
	f := newFixture()
	f.live[web] = &stored{}
	sendTwice := func(body string, served int) {
		t.Helper()
		f.served = 0
		for range 2 {
			if answer := f.send(operator, http.MethodPut, web, body); answer.Code != http.StatusOK || answer.Body.String() != body {
				t.Errorf("%q is answered with %d and %q", body, answer.Code, answer.Body)
			}
		}
		if f.served != served {
			t.Errorf("%q reached the API server %d times, want %d", body, f.served, served)
		}
	}
	sendTwice("same", 2)
	f.SetShortcuts(Shortcuts{FastForward: func(context.Context, runtime.Object) {}})
	sendTwice("same", 1)
	sendTwice("other", 2)
	f.live[web].number++
	sendTwice("same", 1)
	if requests := f.Take().Requests; len(requests) != 8 || requests[7].Changed {
		t.Errorf("each request must be recorded: %+v", requests)
	}
}
