package application

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/testenv/live/launcher"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// A store's client succeeds whatever it is told, and says how long it took. Only the pod b takes writes.
type store struct {
	keys          map[string]string
	isDown, hangs bool
	calls         int
}

func (s *store) Exec(_ context.Context, pod *corev1.Pod, _ string, args, _ []string, streams launcher.Streams) (int, error) {
	s.calls++
	switch {
	case s.hangs:
		return 0, context.DeadlineExceeded
	case s.isDown:
		fmt.Fprintln(streams.Out, "the cluster is down")
	case args[0] == "get":
		fmt.Fprintf(streams.Out, "%s: %q in %d ms", args[1], s.keys[args[1]], s.calls)
	case pod.Name == "b":
		s.keys[args[1]] = args[2]
	}
	return 0, nil
}

func newApplication(s *store) *Application {
	data := &protocol.Data{Write: []string{"set", "$(KEY)", "$(VALUE)"}, Read: []string{"get", "$(KEY)"}}
	return New(protocol.Live{Data: data}, s, func() (pods []*corev1.Pod) {
		for _, name := range []string{"a", "b"} {
			pods = append(pods, &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PodSpec{Containers: []corev1.Container{{}}},
				Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
			})
		}
		return pods
	})
}

func TestALostKeyIsToldFromOneThatGetsNoAnswer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := &store{keys: map[string]string{}}
		a := newApplication(s)
		if got := a.Audit(context.Background(), 0, 0); *got != (trace.Data{}) || len(s.keys) != keptKeys {
			t.Fatalf("the first audit gives %+v, and writes %d keys", got, len(s.keys))
		}
		gone := rapid.SliceOfNDistinct(rapid.IntRange(1, keptKeys), 0, keptKeys-1, rapid.ID).Draw(t, "gone")
		for _, n := range gone {
			delete(s.keys, key(n).name())
		}
		s.isDown = true
		if got := a.Audit(context.Background(), 0, 0); got.Unreadable != keptKeys || !strings.Contains(got.Refusal, "is down") {
			t.Fatalf("while it is down: %+v", got)
		}
		s.isDown = false
		if got := a.Audit(context.Background(), 0, 0); got.Lost != len(gone) || got.Kept != keptKeys-len(gone) || got.Refusal != "" {
			t.Fatalf("afterwards: %+v", got)
		}
		if got := a.Audit(context.Background(), 0, 0); got.Lost != 0 || got.Kept != keptKeys-len(gone) {
			t.Fatalf("a later step is blamed too: %+v", got)
		}
	})
}

func TestAnHTTPErrorIsNoAbsentKey(t *testing.T) {
	failure := func(text string) answer { return answer{code: 22, errors: text}.withoutNumbers() }
	absent := failure("seatrial417: error 404")
	if failure("seatrial3: error 404") != absent || failure("seatrial3: error 503") == absent {
		t.Errorf("an absent key is known by %+v", absent)
	}
	if failure("after 450 ms (0.450): error 404") != failure("after 9 ms (0.009): error 404") {
		t.Error("a time is taken for a status")
	}
	if failure("port 443: error 404") == failure("port 443: error 503") {
		t.Error("a port hides the status")
	}
}

func TestALongAnswerIsNotCutInsideASecret(t *testing.T) {
	for padding := 280; padding < 310; padding++ {
		got := answer{output: strings.Repeat("x", padding) + `:"hunter2hunter2",` + strings.Repeat("y", 99)}.String()
		if strings.Contains(got, `"h`) && !strings.Contains(got, "hunter2hunter2") {
			t.Errorf("got %s", got)
		}
	}
}

func TestAPodThatHangsIsAskedOnce(t *testing.T) {
	s := &store{keys: map[string]string{}}
	a := newApplication(s)
	a.Audit(t.Context(), 0, 0)
	s.hangs, s.calls = true, 0
	if got := a.Audit(t.Context(), 0, 0); got.Unreadable != keptKeys || s.calls != 2 {
		t.Errorf("%d commands give %+v", s.calls, got)
	}
}

func TestOnlyATimeWithNoAnswerIsDowntime(t *testing.T) {
	for _, isDown := range []bool{false, true} {
		s := &store{keys: map[string]string{}}
		a := newApplication(s)
		a.Audit(t.Context(), 0, 0)
		clear(s.keys)
		s.isDown = isDown
		asked, pods := make(chan struct{}, 1), a.pods
		a.pods = func() []*corev1.Pod {
			asked <- struct{}{}
			return pods()
		}
		stop := a.Watch(t.Context())
		<-asked
		<-asked
		if got := stop(); got > time.Duration(0) != isDown {
			t.Errorf("down is %t, and the downtime %s", isDown, got)
		}
	}
}

func TestWhatPodsPrintIsMergedWithoutTheirNames(t *testing.T) {
	for want, outputs := range map[string][]string{
		`{"a":1}`:                          {`{"a": 1}`, `{"a":1}`},
		`{"a":1,"role":["first","other"]}`: {`{"a": 1, "role": "other"}`, `{"role": "first", "a": 1}`, `{"a": 1, "role": "other"}`},
		`[1,{"a":1}]`:                      {`{"a": 1}`, `1`},
	} {
		var all []json.RawMessage
		for _, output := range outputs {
			all = append(all, json.RawMessage(output))
		}
		if got := merged(all); string(got) != want {
			t.Errorf("%s give %s, want %s", outputs, got, want)
		}
	}
}
