package testenv

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/profile"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// ServeIfWorker never returns in a process that was started as a worker.
// Every program that starts workers calls it first, since they are copies of it.
func ServeIfWorker() {
	if os.Getenv(protocol.WorkerEnv) == "" {
		return
	}
	for _, fd := range []int{protocol.TasksFD, protocol.RepliesFD, protocol.JanitorFD} {
		syscall.CloseOnExec(fd)
	}
	profile.Start("start")
	tuneProcess()
	tc := &testCluster{janitor: janitor.Inherit(os.NewFile(protocol.JanitorFD, "janitor"))}
	tc.exit(tc.serve(gob.NewDecoder(os.NewFile(protocol.TasksFD, "tasks")), gob.NewEncoder(os.NewFile(protocol.RepliesFD, "replies"))))
}

func (tc *testCluster) serve(in *gob.Decoder, out *gob.Encoder) error {
	if err := in.Decode(&tc.setup); err != nil {
		return err
	}
	if tc.setup.Yields {
		lowerPriority()
	}
	if tc.setup.Kept {
		syscall.CloseOnExec(protocol.ListenerFD)
		tc.log.Copy = &tc.keptLog
	}
	tasks := make(chan protocol.Order, 1)
	go func() { // a closed pipe means that the parent has exited, so exit even in the middle of a scenario
		for {
			var task protocol.Order
			if in.Decode(&task) != nil {
				tc.exit(nil)
			}
			tasks <- task
		}
	}()

	ctx := context.Background()
	var ready protocol.Ready
	if err := withHeartbeat(out, func() {}, func() error { return tc.blameOutside(tc.start(ctx)) }); err != nil {
		ready.Error, ready.CannotIsolate = err.Error(), tc.runtime == nil && tc.setup.Isolated && tc.setup.Live == nil
		ready.Error = tc.learnSecrets(secret.NewSet()).Mask(ready.Error)
		ready.TimedOut = isServerTimeout(err)
	}
	ready.Notes = tc.notes
	if err := out.Encode(protocol.Reply{Ready: &ready}); err != nil || ready.Error != "" {
		return err
	}
	profile.Start("worker")
	for task := range tasks {
		result := withHeartbeat(out, tc.PingStorage, func() *trace.Trace { return tc.record(ctx, task) })
		if err := out.Encode(protocol.Reply{Trace: result}); err != nil {
			return err
		}
	}
	return nil
}

func (tc *testCluster) exit(err error) {
	tc.stopOperator()
	profile.Stop()
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
