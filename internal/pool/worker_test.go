package pool

import (
	"encoding/gob"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/trial"
)

// stallsEnv says how many of the workers stall before one starts.
const stallsEnv = "SEATRIAL_TEST_STALLS"

func TestMain(m *testing.M) {
	if os.Getenv(trial.WorkerEnv) == "" {
		os.Exit(m.Run())
	}
	var setup trial.Setup
	if err := gob.NewDecoder(os.NewFile(3, "orders")).Decode(&setup); err != nil {
		panic(err)
	}
	var ready trial.Ready
	stalls, _ := strconv.Atoi(os.Getenv(stallsEnv))
	for i := 0; i < stalls && !ready.Stalled; i++ {
		if os.Mkdir(filepath.Join(setup.Dir, "..", strconv.Itoa(i)), 0o700) == nil {
			ready = trial.Ready{Stalled: true, Error: "timed out"}
		}
	}
	if err := gob.NewEncoder(os.NewFile(4, "replies")).Encode(ready); err != nil {
		panic(err)
	}
}

func TestAWorldThatStallsIsStartedOnceMore(t *testing.T) {
	for stalls, starts := range map[string]bool{"1": true, "2": false} {
		t.Setenv(stallsEnv, stalls)
		sweeper, err := janitor.Start()
		if err != nil {
			t.Fatal(err)
		}
		w, err := (&Pool{sweeper: sweeper}).startWorker(t.Context(), trial.Setup{})
		if (err == nil) != starts {
			t.Errorf("after %s stalls: %v", stalls, err)
		}
		if w != nil {
			w.stop()
		}
		sweeper.Close()
	}
}
