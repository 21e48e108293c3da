package pool

import (
	"encoding/gob"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// failuresEnv lists how each of the first workers fails.
const failuresEnv = "SEATRIAL_TEST_FAILURES"

func TestMain(m *testing.M) {
	if os.Getenv(protocol.WorkerEnv) == "" {
		os.Exit(m.Run())
	}
	in, out := gob.NewDecoder(os.NewFile(protocol.TasksFD, "tasks")), gob.NewEncoder(os.NewFile(protocol.RepliesFD, "replies"))
	var setup protocol.Setup
	if err := in.Decode(&setup); err != nil {
		panic(err)
	}
	var failure string
	for i, next := range strings.Fields(os.Getenv(failuresEnv)) {
		if failure == "" && os.Mkdir(filepath.Join(setup.Dir, "..", strconv.Itoa(i)), 0o700) == nil {
			failure = next
		}
	}
	ready := protocol.Ready{}
	if failure == "stalls" {
		ready = protocol.Ready{TimedOut: true, Error: "no answer"}
	}
	if out.Encode(protocol.Reply{Ready: &ready}) != nil || in.Decode(&protocol.Order{}) != nil {
		return
	}
	switch failure {
	case "dies":
		panic("out of memory")
	case "stops":
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		time.Sleep(time.Hour)
	case "crawls":
		for range missedHeartbeatLimit + 2 {
			time.Sleep(protocol.HeartbeatInterval)
			_ = out.Encode(protocol.Reply{})
		}
	}
	_ = out.Encode(protocol.Reply{Trace: &trace.Trace{Steps: []trace.Step{{Reason: failure}}}})
}

func TestAScenarioIsRetriedWhenItsWorkerFails(t *testing.T) {
	for failures, want := range map[string]string{
		"stalls stalls":        "",
		"stalls stalls stalls": "lost: the worker timed out: no answer",
		"dies dies":            "",
		"dies dies dies":       "lost: the worker died: panic: out of memory",
		"stops":                "",
		"crawls":               "crawls",
	} {
		t.Run(failures, func(t *testing.T) {
			t.Setenv(failuresEnv, failures)
			sweeper, err := janitor.Start()
			if err != nil {
				t.Fatal(err)
			}
			defer sweeper.Close()
			result, w := (&Pool{sweeper: sweeper}).recordIn(t.Context(), nil, protocol.Setup{}, protocol.Order{})
			if w != nil {
				w.stop()
			}
			got := result.Last().Reason
			if result.Lost {
				got = "lost: " + result.Broken
			}
			if got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
