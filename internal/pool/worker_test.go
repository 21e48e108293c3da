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
	"github.com/seatrial/seatrial/internal/trial"
)

// troublesEnv lists what befalls each of the first workers.
const troublesEnv = "SEATRIAL_TEST_TROUBLES"

func TestMain(m *testing.M) {
	if os.Getenv(trial.WorkerEnv) == "" {
		os.Exit(m.Run())
	}
	in, out := gob.NewDecoder(os.NewFile(trial.OrdersFD, "orders")), gob.NewEncoder(os.NewFile(trial.RepliesFD, "replies"))
	var setup trial.Setup
	if err := in.Decode(&setup); err != nil {
		panic(err)
	}
	var trouble string
	for i, next := range strings.Fields(os.Getenv(troublesEnv)) {
		if trouble == "" && os.Mkdir(filepath.Join(setup.Dir, "..", strconv.Itoa(i)), 0o700) == nil {
			trouble = next
		}
	}
	ready := trial.Ready{}
	if trouble == "stalls" {
		ready = trial.Ready{Stalled: true, Error: "timed out"}
	}
	if out.Encode(trial.Reply{Ready: &ready}) != nil || in.Decode(&trial.Order{}) != nil {
		return
	}
	switch trouble {
	case "dies":
		panic("out of memory")
	case "stops":
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		time.Sleep(time.Hour)
	case "crawls":
		for range silenceLimit + 2 {
			time.Sleep(trial.HeartbeatInterval)
			_ = out.Encode(trial.Reply{})
		}
	}
	_ = out.Encode(trial.Reply{Recording: &trial.Recording{Steps: []trial.StepRecord{{Reason: trouble}}}})
}

func TestACaseOutlivesTheTroubleOfItsWorker(t *testing.T) {
	for troubles, want := range map[string]string{
		"stalls stalls":        "",
		"stalls stalls stalls": "lost: the worker stalled: timed out",
		"dies dies":            "",
		"dies dies dies":       "lost: the worker died: panic: out of memory",
		"stops":                "",
		"crawls":               "crawls",
	} {
		t.Run(troubles, func(t *testing.T) {
			t.Setenv(troublesEnv, troubles)
			sweeper, err := janitor.Start()
			if err != nil {
				t.Fatal(err)
			}
			defer sweeper.Close()
			recording, w := (&Pool{sweeper: sweeper}).recordIn(t.Context(), nil, trial.Setup{}, trial.Order{})
			if w != nil {
				w.stop()
			}
			got := recording.Last().Reason
			if recording.Lost {
				got = "lost: " + recording.Broken
			}
			if got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
