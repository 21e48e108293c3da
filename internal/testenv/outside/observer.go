package outside

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/testenv/container"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/observed"
)

type observer struct {
	protocol.Observer
	initial json.RawMessage
	tracker *observed.Tracker
}

// Observe adds to a step that has ended what each observer prints, and the entries that have changed.
func (w *World) Observe(step *trace.Step, at time.Duration) error {
	if err := w.Err(); err != nil {
		return err
	}
	for _, o := range w.observers {
		output, err := w.ask(o.Observer)
		if err != nil {
			return err
		}
		if step.Observed == nil {
			step.Observed = map[string]json.RawMessage{}
		}
		step.Observed[o.Name], step.Versions = output, append(step.Versions, o.tracker.Next(output, at)...)
	}
	return nil
}

func (w *World) ask(o protocol.Observer) (json.RawMessage, error) {
	var log container.Log
	fail := func(format string, args ...any) (json.RawMessage, error) {
		return nil, Error{fmt.Errorf("the observer %s %s", o.Name, fmt.Sprintf(format, args...))}
	}
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer read.Close()
	process, err := w.launch(o.UserCommand, "", write, &log)
	if _ = write.Close(); err != nil {
		return fail("cannot run: %v", err)
	}
	defer process.Kill()
	limit := time.AfterFunc(w.Patience, process.Kill)
	output, _ := io.ReadAll(io.LimitReader(read, mostOutput+1)) // what is cut short is no JSON
	if len(output) > mostOutput {
		return fail("prints more than %d MB; have it print only what the operator manages", mostOutput>>20)
	}
	var value json.RawMessage
	switch status := process.Wait(); {
	case !limit.Stop():
		return fail("has not ended after %s; it must print once, and exit.%s", w.Patience, tailOf(&log))
	case status != "exit status 0":
		return fail("has failed (%s); it must also succeed while its service is empty.%s", status, tailOf(&log))
	case strings.TrimSpace(string(output)) == "":
		return fail("prints nothing; it must print JSON, such as [] if nothing is there")
	}
	if err := json.Unmarshal(output, &value); err != nil {
		return fail("prints no JSON (%v); it must print one value, and anything else to standard error", err)
	}
	return value, nil
}
