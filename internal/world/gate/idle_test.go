package gate

import (
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
)

func TestAnIdleWriteIsServedOnceForEachRevision(t *testing.T) {
	b := newBench(0, "")
	b.live[web] = &stored{}
	sendTwice := func(body string, served int) {
		t.Helper()
		b.served = 0
		for range 2 {
			if answer := b.send(operator, http.MethodPut, web, body); answer.Code != http.StatusOK || answer.Body.String() != body {
				t.Errorf("%q is answered with %d and %q", body, answer.Code, answer.Body)
			}
		}
		if b.served != served {
			t.Errorf("%q reached the API server %d times, want %d", body, b.served, served)
		}
	}
	sendTwice("same", 2)
	b.Hasten(func(runtime.Object) {})
	sendTwice("same", 1)
	sendTwice("other", 2)
	b.live[web].number++
	sendTwice("same", 1)
	if requests := b.Take().Requests; len(requests) != 8 || requests[7].Changed {
		t.Errorf("each request must be recorded: %+v", requests)
	}
}
