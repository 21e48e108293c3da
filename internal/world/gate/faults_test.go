package gate

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/seatrial/seatrial/internal/trial"
)

const (
	admin    = "admin"
	operator = "operator"
	web      = "/api/v1/namespaces/home/services/web"
)

// A bench is a gate before a fake API server, which echoes a body and takes any but "same" for a change.
type bench struct {
	*Gate
	handler       http.Handler
	served, kills int
}

// newBench has the API server give the operator this answer instead, if there is one.
func newBench(code int, answer string) *bench {
	b := &bench{Gate: New()}
	resolver := &request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	b.handler = b.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answer != "" && r.Header.Get("Authorization") != "Bearer "+admin {
			w.WriteHeader(code)
			_, _ = io.WriteString(w, answer)
			return
		}
		body, _ := io.ReadAll(r.Body)
		b.served++
		callOf(r.Context()).changed = r.Method != http.MethodGet && string(body) != "same"
		if known := b.live[r.URL.Path]; known != nil {
			callOf(r.Context()).left = spot{r.URL.Path, known.number}
		}
		_, _ = w.Write(body)
	}), resolver, admin)
	b.Begin()
	return b
}

func (b *bench) send(token, method, path, body string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer "+token)
	b.handler.ServeHTTP(w, r)
	return w
}

func (b *bench) arm(mishap trial.Mishap, nth int) {
	b.Arm(trial.Fault{Mishap: mishap, Verb: "update", Resource: "services", Name: "web", Nth: nth}, func() { b.kills++ })
}

func TestAFaultBefallsItsWriteOnce(t *testing.T) {
	for mishap, want := range map[trial.Mishap]string{
		trial.Kill:      "[200 504 200], 3 served, 1 killed, struck true",
		trial.Stop:      "[200 504 200], 3 served, 1 killed, struck true",
		trial.LostReply: "[200 504 200], 3 served, 0 killed, struck true",
		trial.Conflict:  "[200 409 200], 2 served, 0 killed, struck true",
		trial.Failure:   "[200 500 200], 2 served, 0 killed, struck true",
		"":              "[200 200 200], 3 served, 0 killed, struck false",
	} {
		b := newBench(0, "")
		b.arm(mishap, 2)
		var codes []int
		for range 3 {
			w := b.send(operator, http.MethodPut, web, "its reply")
			if codes = append(codes, w.Code); strings.Contains(w.Body.String(), "its reply") != (w.Code == http.StatusOK) {
				t.Errorf("%s: %d comes with %s", mishap, w.Code, w.Body)
			}
			if request := b.Take().Requests[0]; request.Code != w.Code || request.Changed != (w.Code == http.StatusOK || w.Code == http.StatusGatewayTimeout) {
				t.Errorf("%s: %d is recorded as %+v", mishap, w.Code, request)
			}
		}
		if got := fmt.Sprintf("%v, %d served, %d killed, struck %v", codes, b.served, b.kills, b.Disarm()); got != want {
			t.Errorf("%s: got %s, want %s", cmp.Or(mishap, "control"), got, want)
		}
	}
}

func TestAKillWaitsForItsOwnWrite(t *testing.T) {
	b := newBench(0, "")
	b.arm(trial.Kill, 1)
	for _, other := range [][4]string{
		{admin, http.MethodPut, web, "another client"},
		{operator, http.MethodPut, web, "same"},
		{operator, http.MethodPut, web + "?dryRun=All", "a dry run"},
		{operator, http.MethodPut, web + "/status", "a subresource"},
		{operator, http.MethodPut, web + "2", "another name"},
		{operator, http.MethodPatch, web, "another verb"},
	} {
		if w := b.send(other[0], other[1], other[2], other[3]); w.Code != http.StatusOK || w.Body.String() != other[3] || b.kills > 0 {
			t.Errorf("%v gets %d %s", other, w.Code, w.Body)
		}
	}
	if b.send(operator, http.MethodPut, web, "new"); b.kills != 1 {
		t.Errorf("%d kills after its own write", b.kills)
	}
}

func TestADisarmedFaultIsGone(t *testing.T) {
	b := newBench(0, "")
	b.arm(trial.Failure, 1)
	if struck, w := b.Disarm(), b.send(operator, http.MethodPut, web, "new"); struck || w.Code != http.StatusOK {
		t.Errorf("struck is %v, and the write gets %d", struck, w.Code)
	}
}
